// An input is a trace file, or else a list of edits to the description of one of the seeds.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openTrace } from 'onnxlens/inspect';
import { elementTypes } from '../../../wasm/api/elements.ts';
import { buildHierarchy } from '../../../web/graph/hierarchy.ts';
import { buildScene } from '../../../web/graph/scene.ts';
import { joinTrace, splitTrace } from '../../support/value-files.mjs';
import { places } from '../mutate.mjs';
import { isAccepted, useTrace } from './properties.mjs';

const seedFolder = join(process.env.ONNXLENS_READER_SEEDS, 'trace');
const seeds = readdirSync(seedFolder)
  .filter((name) => name.endsWith('.onnxtrace'))
  .map((name) => readFileSync(join(seedFolder, name)));

/** JSON that `stringify` cannot write stands in the description as `{ raw }`. */
const raw = (text) => ({ raw: text });
const odd = [
  null,
  true,
  [],
  {},
  '',
  '__proto__',
  'constructor',
  'NaN',
  '1e999',
  '-7',
  '\ud800',
  'a/'.repeat(20_000),
  ...elementTypes,
  -1,
  0,
  0.5,
  1,
  2,
  2 ** 31,
  2 ** 32,
  2 ** 53 - 1,
  1e308,
  5e-324,
  raw('1e999'),
  raw('{"__proto__":{"length":1}}'),
  raw(`${'['.repeat(20_000)}${']'.repeat(20_000)}`),
  raw(`${'{"sequence":['.repeat(5000)}${']}'.repeat(5000)}`),
  raw(`[${'9007199254740991,'.repeat(25)}0]`),
  raw(`[${'1,'.repeat(20_000)}4]`),
  { toString: 1 },
];
const fieldNames = [
  '__proto__',
  'iteration',
  'strings',
  'sequence',
  'map',
  'integer',
  'number',
  'text',
  'line',
  'domain',
  'later',
];
const copy = (value) => JSON.parse(JSON.stringify(value));

const edits = [
  (holder, key, choice) => (holder[key] = copy(odd[choice % odd.length])),
  (holder, key, choice) =>
    (holder[key] = typeof holder[key] === 'string' ? String.fromCharCode(choice) + holder[key] : choice % 64),
  (holder, key) => (Array.isArray(holder) ? holder.splice(key, 1) : delete holder[key]),
  (holder, key, choice) =>
    Array.isArray(holder) && holder.push(...Array.from({ length: choice % 8 }, () => copy(holder[key]))),
  (holder, key, choice, all) => {
    const [other, name] = all[choice % all.length];
    holder[key] = copy(other[name]);
  },
  // What has the same name elsewhere has the right form, so the result gets past the reader.
  (holder, key, choice, all) => {
    const alike = all.filter(([, name]) => name === key);
    holder[key] = copy(alike[choice % alike.length][0][key]);
  },
  (holder, key, choice) => {
    const value = copy(odd[(choice >> 8) % odd.length]);
    Object.defineProperty(holder, fieldNames[choice % fieldNames.length], {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    });
  },
];

/** A byte picks the seed. Then five make an edit: its kind, its place and its argument. */
function editedSeed(input) {
  const { header, data } = splitTrace(seeds[input[0] % seeds.length]);
  for (let at = 1; at + 5 <= Math.min(input.length, 41); at += 5) {
    const all = places(header);
    edits[input[at] % edits.length](...all[input.readUInt16LE(at + 1) % all.length], input.readUInt16LE(at + 3), all);
  }
  const json = JSON.stringify(header).replace(/\{"raw":("[^"\\]*(?:\\.[^"\\]*)*")\}/g, (_, text) => JSON.parse(text));
  return joinTrace({ header: json, data: Buffer.concat([input.subarray(41), data]) });
}

async function layOutAsThePage(graph) {
  const { signal } = new AbortController();
  await buildScene(await buildHierarchy(graph, true, signal), signal);
}

export async function fuzz(input) {
  const isFile = input.length === 0 || input.subarray(0, 4).toString() === 'ONNX';
  let trace;
  if (!(await isAccepted(async () => (trace = await openTrace(isFile ? input : editedSeed(input)))))) return;
  await useTrace(trace);
  for (const graph of Object.values(trace.graphs)) await layOutAsThePage(graph);
}
