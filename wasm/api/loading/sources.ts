import { host } from '#host';
import { refuse, tagOf } from '../checks.ts';
import { invalidInput, quote } from '../errors.ts';
import type { FileLocation } from '../host/host.ts';

export interface Remote {
  url: URL;
  /** Tried if the server refuses `url`. */
  otherwise?: URL;
}

export type Located = { bytes: Uint8Array } | { blob: Blob } | { response: Response } | Remote | { file: FileLocation };

export function checkBytes(what: string, value: unknown, expected = 'a Uint8Array or an ArrayBuffer'): Uint8Array {
  const isView = ArrayBuffer.isView(value);
  if (!isView && !tagOf(value).endsWith('ArrayBuffer')) refuse(what, expected, value);
  // No view can be made of a detached buffer.
  if ((value as ArrayBuffer).byteLength === 0) return new Uint8Array();
  return isView
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    : new Uint8Array(value as ArrayBuffer);
}

export function locateAddress(address: string): { url: URL } | { file: FileLocation } {
  try {
    const path = host.pathOf(address);
    return path === undefined ? { url: new URL(address, host.baseUrl()) } : { file: { path } };
  } catch {
    throw invalidInput(`${quote(address)} is not a valid URL`);
  }
}

export function locate(what: string, source: unknown): Located {
  const tag = tagOf(source);
  if (tag === 'String' || tag === 'URL') return locateAddress(String(source));
  if (tag === 'Blob' || tag === 'File') return { blob: source as Blob };
  if (tag === 'Response') return { response: source as Response };
  return { bytes: checkBytes(what, source, 'bytes, a Blob, a Response, a URL or a path') };
}

/** Where external data lies. The engine has checked that `location` is relative and does not climb out. */
export function findBeside(model: Located, location: string): Located | undefined {
  if ('file' in model) return { file: { path: model.file.path, beside: location } };
  const base = 'url' in model ? model.url.href : 'response' in model ? model.response.url : '';
  if (base === '' || /^(blob|data):/.test(base)) return undefined;
  // Escaped, a location cannot hold a scheme, a host, a query or an encoded "..".
  const bare = new URL(location.split('/').map(encodeURIComponent).join('/'), base);
  // The model's query signs or versions its folder. If it signs only that one file, the data may still be public.
  const { search } = new URL(base);
  return search ? { url: new URL(search, bare), otherwise: bare } : { url: bare };
}

/** The origin that the caller addressed. That of a redirected Response is one that a server chose. */
export function originOf(source: Located): string | undefined {
  const address =
    'url' in source ? source.url.href : 'response' in source && !source.response.redirected ? source.response.url : '';
  return /^https?:/.test(address) ? new URL(address).origin : undefined;
}
