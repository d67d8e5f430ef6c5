import { once } from 'node:events';
import { createReadStream, statSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname, join } from 'node:path';
import { pipeline } from 'node:stream';

export interface ServeOptions {
  /** 0, the default, takes any free port. */
  port?: number;
  /** Takes any free port if `port` is in use. */
  orAnyPort?: boolean;
  /** Sent with every file. By default, those that give a page threads. */
  headers?: Record<string, string>;
}

export interface FileServer {
  /** Ends in a slash. */
  url: string;
  close(): void;
}

export const isolationHeaders = {
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-embedder-policy': 'require-corp',
};

const contentTypes: Partial<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.mjs': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.json': 'application/json',
  '.wasm': 'application/wasm',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
};

function findFile(mounts: Record<string, string>, address: string): { path: string; size: number } | undefined {
  try {
    const wanted = decodeURIComponent(new URL(address, 'http://localhost').pathname);
    if (wanted.split(/[/\\]/).includes('..')) return undefined;
    const prefix = Object.keys(mounts)
      .filter((mount) => (mount.endsWith('/') ? wanted.startsWith(mount) : wanted === mount))
      .reduce((longest, mount) => (mount.length > longest.length ? mount : longest));
    const path = join(mounts[prefix], wanted.slice(prefix.length), wanted.endsWith('/') ? 'index.html' : '');
    const status = statSync(path);
    return status.isFile() ? { path, size: status.size } : undefined;
  } catch {
    return undefined;
  }
}

/** Serves this machine alone. A mount that ends in a slash is a folder: `{ '/': folder, '/model.onnx': file }`. */
export async function serveFiles(mounts: Record<string, string>, options: ServeOptions = {}): Promise<FileServer> {
  const { port = 0, orAnyPort = false, headers = isolationHeaders } = options;
  const server = createServer((request: IncomingMessage, response: ServerResponse) => {
    // Another site could point its own name at this address and read the files.
    const local = /^(localhost|127\.0\.0\.1)(:\d+)?$/.test(request.headers.host ?? '');
    const file = local ? findFile(mounts, request.url ?? '') : undefined;
    if (!file) return void response.writeHead(local ? 404 : 403, headers).end();
    const type = contentTypes[extname(file.path)] ?? 'application/octet-stream';
    response.writeHead(200, {
      'content-type': type,
      'content-length': file.size,
      'cache-control': 'no-cache',
      ...headers,
    });
    pipeline(createReadStream(file.path), response, () => undefined);
  });
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    if (!orAnyPort) throw error;
    return serveFiles(mounts, { headers });
  }
  return {
    url: `http://127.0.0.1:${String((server.address() as AddressInfo).port)}/`,
    close: () => {
      server.close().closeAllConnections();
    },
  };
}
