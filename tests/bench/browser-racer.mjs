// The same in a worker of a cross-origin isolated page. The engines are imported as they ship, not bundled.
import { decodeValue } from '../models/values.mjs';
import { liteRtEngine, ourEngine, peerEngine } from './engines.mjs';
import { race } from './race.mjs';

async function download(url) {
  return new Uint8Array(await (await fetch(url)).arrayBuffer());
}

async function downloadValues(urls) {
  return Object.fromEntries((await Promise.all(urls.map(download))).map(decodeValue));
}

/** Gives a function from a model's URLs and data set to the peer's engine. */
async function loadPeer(job, urls) {
  const peer = await import(urls.peer);
  if (!job.converted) {
    const engine = (job.against ? ourEngine : peerEngine)(peer, job);
    return () => engine;
  }
  // Emscripten would look for the wasm beside this worker's script.
  globalThis.Module = { locateFile: (file) => `/peer/${file}` };
  await peer.loadLiteRt('/peer/');
  return ({ converted }, dataSet) => liteRtEngine(peer, converted, dataSet);
}

let ours, peerFor;
globalThis.onmessage = async ({ data: { job, urls } }) => {
  ours ??= ourEngine(await import(urls.ours), job);
  peerFor ??= await loadPeer(job, urls);
  const dataSet = { feeds: await downloadValues(urls.inputs), expected: await downloadValues(urls.outputs) };
  globalThis.postMessage(await race({ ours, peer: peerFor(urls, dataSet) }, await download(urls.model), dataSet, job));
};
