// Stands in for onnxruntime-node, which has a few habits that onnxruntime-web lacks.
import { writeFileSync } from 'node:fs';
import * as ort from './common.ts';
import { type AnyFeeds, createHandler } from './session.ts';

function writeProfile(json: string, options: ort.InferenceSession.SessionOptions): void {
  const time = new Date().toISOString().replace('T', '_').replace(/[:.]/g, '-').replace('Z', '');
  writeFileSync(`${options.profileFilePrefix ?? 'onnxruntime_profile_'}_${time}.json`, json);
}

export class InferenceSession extends ort.InferenceSession {
  static override async create(source: unknown, ...rest: unknown[]): Promise<InferenceSession> {
    return new InferenceSession(await createHandler(source, rest, writeProfile));
  }

  /** Feeds that the model has no input for are left out, so callers pass `token_type_ids` to every encoder. */
  override run(feeds: AnyFeeds, second?: object, third?: object): Promise<ort.InferenceSession.ReturnType> {
    const present = this.inputNames.filter((name) => name in Object(feeds));
    const known = Object.fromEntries(present.map((name) => [name, feeds[name]]));
    return super.run(known, second as ort.InferenceSession.FetchesType, third);
  }
}

export function listSupportedBackends(): { name: string; bundled: boolean }[] {
  return [{ name: 'cpu', bundled: true }];
}

export * from './common.ts';
export default { ...ort, InferenceSession, listSupportedBackends };
