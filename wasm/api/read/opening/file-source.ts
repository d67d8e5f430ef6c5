import { OnnxLensError } from 'onnxlens';
import type { NamedFile } from 'onnxlens/inspect';
import { badInput } from '../errors.ts';
import type { FileSource } from '../types.ts';
import { disk } from './disk.browser.ts';
import { request } from './store.ts';

/** A path on the disk, or else something to fetch. */
export function locate(address: string | URL): string | URL {
  const text = String(address);
  if (disk && !/^(https?|data|blob):/i.test(text)) return /^file:/i.test(text) ? disk.pathOf(text) : text;
  try {
    return new URL(text, disk ? undefined : location.href);
  } catch {
    throw badInput(`"${text}" is not a valid URL`);
  }
}

export async function fileFrom(source: FileSource, signal?: AbortSignal): Promise<NamedFile> {
  if (source instanceof Blob) return { path: 'name' in source ? String(source.name) : 'the Blob', blob: source };
  if (typeof source !== 'string' && !(source instanceof URL)) {
    if ((source as Partial<NamedFile> | null)?.blob instanceof Blob) return source;
    throw badInput('a file must be a path, a URL, a Blob or { path, blob }');
  }
  const place = locate(source);
  if (typeof place === 'string') return { path: place, blob: (await disk?.read(place)) ?? new Blob() };
  const path = /^https?:/.test(place.protocol) ? place.origin + place.pathname : 'the URL';
  const response = await request(place, { signal });
  if (!response.ok) throw new OnnxLensError('io', `cannot read ${path}: HTTP ${String(response.status)}`);
  return { path, blob: await response.blob() };
}
