// HTTP requests. A caller's headers often hold a token, so they go to one origin only, wherever a server redirects.
import { checkEntries, checkText, tagOf } from '../checks.ts';
import { invalidInput, messageOf, OnnxLensError, quote } from '../errors.ts';

/** As many as fetch itself follows. */
const mostRedirects = 20;
const redirectStatuses = [301, 302, 303, 307, 308];

/** A query may hold a token, and a data URL the whole file. */
export const shown = (name: string) => name.replace(/^(data:).*|\?.*/s, '$1');

export function failure(name: string, reason: string, cause?: unknown): OnnxLensError {
  return new OnnxLensError('io', `cannot read ${shown(name)}: ${reason}`, { cause });
}

function discard(response: Response): void {
  response.body?.cancel().catch(() => undefined);
}

/** Lets go of the connection too. */
export function refusal(name: string, response: Response, reason: string): OnnxLensError {
  discard(response);
  return failure(name, reason);
}

export function checkStatus(name: string, response: Response, note = ''): Response {
  if (response.ok) return response;
  throw refusal(name, response, `HTTP ${String(response.status)} ${response.statusText}`.trim() + note);
}

/** Takes what fetch takes. Undefined if there are none. An error never repeats a value. */
export function checkHeaders(given: unknown): Headers | undefined {
  if (typeof given === 'string') throw invalidInput('headers must be an object of names and values, not a string');
  const isList = Array.isArray(given) || tagOf(given) === 'Headers';
  const entries = isList ? [...(given as Iterable<unknown>)] : checkEntries('headers', given ?? {});
  if (entries.length === 0) return undefined;
  const headers = new Headers();
  for (const entry of entries) {
    if (!Array.isArray(entry)) throw invalidInput('each item of headers must be a pair of a name and a value');
    const name = checkText('the name of a header', entry[0]);
    const value = checkText(`headers[${quote(name)}]`, entry[1]);
    try {
      headers.append(name, value);
    } catch {
      throw invalidInput(`the header ${quote(name.split(':')[0])} has a character that HTTP does not allow`);
    }
  }
  return headers;
}

function send(url: URL, init: RequestInit): Promise<Response> {
  return fetch(url, init).catch((error: unknown) => {
    throw failure(url.href, messageOf(error).replaceAll(url.href, shown(url.href)), error);
  });
}

/** These versions brought the Fetch standard's rule that Authorization is dropped on the way to another origin. */
function dropsAuthorization(): boolean {
  const [, browser, version] = /(Chrome|Firefox)\/(\d+)/.exec(navigator.userAgent) ?? ['', 'Safari', '0'];
  return browser === 'Safari' || Number(version) >= (browser === 'Chrome' ? 119 : 111);
}

/** A browser does not say where a redirect leads, so it must follow by itself, with only what is safe anywhere. */
async function followHiddenRedirect(url: URL, headers: Headers, signal?: AbortSignal): Promise<Response> {
  if (url.origin === location.origin) {
    // This mode fails rather than leave the page's origin.
    const response = await send(url, { headers, signal, mode: 'same-origin' }).catch(() => undefined);
    if (response) return checkStatus(url.href, response);
  }
  const safe = [...headers].filter(([name]) => name === 'authorization' && dropsAuthorization());
  const withheld = [...headers.keys()].filter((name) => !safe.some(([kept]) => kept === name));
  const note =
    `. It redirects, and a browser would send ${withheld.join(', ')} on to any origin, so that was left out; ` +
    'load the final address instead';
  return checkStatus(url.href, await send(url, { headers: safe, signal }), withheld.length > 0 ? note : '');
}

/** The headers go to the origin of `url`, and no further once a redirect has left it. */
export async function fetchOk(url: URL, signal?: AbortSignal, headers?: Headers): Promise<Response> {
  for (let address = url, redirects = 0; redirects <= mostRedirects; redirects++) {
    if (!headers || address.origin !== url.origin) return checkStatus(url.href, await send(address, { signal }));
    const response = await send(address, { headers, signal, redirect: 'manual' });
    if (response.type === 'opaqueredirect') return followHiddenRedirect(url, headers, signal);
    const target = redirectStatuses.includes(response.status) ? response.headers.get('location') : null;
    if (target === null) return checkStatus(url.href, response);
    discard(response);
    address = redirectTarget(target, address);
  }
  throw failure(url.href, 'it redirects without end');
}

function redirectTarget(target: string, from: URL): URL {
  try {
    const url = new URL(target, from);
    if (/^https?:$/.test(url.protocol)) return url;
  } catch {
    // It is refused below.
  }
  throw failure(from.href, 'it redirects to something that is not an HTTP address');
}
