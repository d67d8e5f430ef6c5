import { baseName, folderOf, type NamedFile } from 'onnxlens/inspect';
import { objectIn, parseJson, textOf, type JsonObject } from '../text-files.ts';
import { labelsOfJson, parseLabels } from './labels.ts';
import type { Store } from './store.ts';

/** The largest published vocabularies take a third of this. */
const MAX_SETTINGS_BYTES = 2 ** 27;
const LABEL_FILES = ['labels.txt', 'labels.json', 'classes.txt', 'imagenet_classes.txt', 'synset.txt'];
const LABEL_PROPERTIES = ['names', 'labels', 'classes', 'id2label'];

/** The names that `ModelFiles` may ask for, given the name of the model's own file. */
export function companionNames(model: string): string[] {
  const settings = ['config', 'genai_config', 'preprocessor_config', 'tokenizer', 'tokenizer_config', model];
  return [...settings.map((stem) => `${stem}.json`), 'vocab.txt', ...LABEL_FILES];
}

/** What came with a model: the files beside it or one folder up, and its metadata. Each is read once, when needed. */
export class ModelFiles {
  // Not #private, which a proxy such as Vue's cannot reach.
  private readonly store: Pick<Store, 'find'>;
  private readonly loaded = new Map<string, Promise<unknown>>();
  /** The model's path among its files. */
  readonly path: string;
  /** The model's `metadata_props`. */
  readonly properties: Partial<Record<string, string>>;

  constructor(store: Pick<Store, 'find'>, path: string, properties: Record<string, string>) {
    this.store = store;
    this.path = path;
    this.properties = properties;
  }

  /** The same, with these files in place of any of their names. */
  with(files: readonly NamedFile[]): ModelFiles {
    const find = async (path: string) =>
      files.findLast((file) => baseName(file.path) === baseName(path))?.blob ?? this.store.find(path);
    return new ModelFiles({ find }, this.path, this.properties as Record<string, string>);
  }

  /** Keeps what is made from the files. A failure is not kept, so the next call tries again. */
  once<Result>(key: string, make: () => Promise<Result>): Promise<Result> {
    const result = (this.loaded.get(key) ?? make()) as Promise<Result>;
    this.loaded.set(key, result);
    result.catch(() => this.loaded.delete(key));
    return result;
  }

  async text(name: string): Promise<string | undefined> {
    const folder = folderOf(this.path);
    for (const place of [folder, folder ? folderOf(folder.slice(0, -1)) : '../']) {
      const blob = await this.store.find(place + name);
      if (blob) return textOf({ path: name, blob }, MAX_SETTINGS_BYTES);
    }
    return undefined;
  }

  /** Empty if there is no such file. */
  json(name: string): Promise<JsonObject> {
    return this.once(name, async () => objectIn(parseJson((await this.text(name)) ?? '{}', name)));
  }

  /** The file named after the model, in which Piper keeps a voice's settings. */
  ownSettings(): Promise<JsonObject> {
    return this.json(`${baseName(this.path)}.json`);
  }

  /** From a labels file, else `config.json`, else the model's metadata. */
  labels(): Promise<string[] | undefined> {
    return this.once('labels', async () => {
      const texts = await Promise.all(LABEL_FILES.map((name) => this.text(name)));
      const found = texts.findIndex((text) => text !== undefined);
      if (found >= 0) return parseLabels(texts[found] ?? '', LABEL_FILES[found]);
      const config = await this.json('config.json');
      const stored = LABEL_PROPERTIES.map((key) => this.properties[key]).find((text) => text && /^[[{]|\n/.test(text));
      return (
        labelsOfJson(config.id2label ?? config.label_names) ??
        (stored === undefined ? undefined : parseLabels(stored, "the model's metadata"))
      );
    });
  }
}
