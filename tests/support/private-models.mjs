// Two origins on this machine: one that serves a model only to those with its token, and one that must never see it.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { model, node } from './onnx.mjs';

const external_data = [{ key: 'location', value: 'w.bin' }];
export const privateFiles = {
  'model.onnx': model({
    nodes: [node('Add', ['x', 'w'], ['y'])],
    inputs: { x: { type: 'float32', dims: [2] } },
    initializers: { w: { dims: [2], data_type: 1, data_location: 'EXTERNAL', external_data } },
    outputs: ['y'],
  }),
  'w.bin': new Uint8Array(Float32Array.of(10, 20).buffer),
};

const hasToken = ({ headers }) => headers.authorization === 'Bearer secret' || headers['x-key'] === 'secret';

async function listen(context, answer) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(`${request.method} ${request.url} ${JSON.stringify(request.headers)}`);
    response.setHeader('access-control-allow-origin', '*');
    response.setHeader('access-control-allow-headers', 'authorization, x-key');
    const url = new URL(request.url, 'http://127.0.0.1');
    const [, manner, name] = url.pathname.split('/');
    const outcome = request.method === 'OPTIONS' ? 204 : answer(manner, name, url.search, request);
    if (typeof outcome === 'string') response.writeHead(302, { location: outcome }).end();
    else if (outcome === true) response.end(privateFiles[name]);
    else response.writeHead(outcome || 403).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** The first part of a path says how `home` guards the file that the second part names. */
export async function startOrigins(context) {
  const other = await listen(context, (manner, name) => {
    if (manner === 'back') return `${home.url}/token/${name}`;
    // Like a hub's storage, it has each file in a folder of its own.
    return manner === 'open' || manner === `only-${name}`;
  });
  const home = await listen(context, (manner, name, query, request) => {
    const signed = query === '?sig=secret';
    const manners = {
      page: 200,
      token: hasToken(request),
      moved: hasToken(request) && `/token/${name}`,
      hub: hasToken(request) && `${other.url}/only-${name}/${name}`,
      'by-way-of-other': `${other.url}/back/${name}`,
      endless: `/endless/${name}`,
      signed,
      'signed-hub': signed && `${other.url}/only-${name}/${name}`,
      'signed-model': signed === (name === 'model.onnx'),
    };
    return manners[manner] ?? 404;
  });
  return { home, other, leaks: () => other.requests.filter((request) => request.includes('secret')) };
}
