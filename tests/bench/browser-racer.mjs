// The same in a worker of a cross-origin isolated page. The engines are imported as they ship, not bundled.
import { decodeValue } from '../models/values.mjs';
import { ourEngine, peerEngine } from './engines.mjs';
import { race } from './race.mjs';

async function download(url) {
  return new Uint8Array(await (await fetch(url)).arrayBuffer());
}

async function downloadValues(urls) {
  return Object.fromEntries((await Promise.all(urls.map(download))).map(decodeValue));
}

let engines;
globalThis.onmessage = async ({ data: { job, urls } }) => {
  engines ??= {
    ours: ourEngine(await import(urls.ours), job),
    peer: (job.against ? ourEngine : peerEngine)(await import(urls.peer), job),
  };
  const dataSet = { feeds: await downloadValues(urls.inputs), expected: await downloadValues(urls.outputs) };
  globalThis.postMessage(await race(engines, await download(urls.model), dataSet, job));
};
