// Usage: node seeds.mjs FOLDER. Writes the inputs that the two targets start from.
import { join } from 'node:path';
import { zipSync } from 'fflate';
import { load } from 'onnxlens';
import { saveTrace, writeNpy } from 'onnxlens/inspect';
import { loopModel, rootModel } from '../../inspect/models.mjs';
import { bool, f32, f64, i64, model, node, str, tensor } from '../../support/onnx.mjs';
import { writeFiles } from '../../support/project.mjs';

const x = f32([[1, 3, 6, 11]]);
const words = str([['a', 'é']]);
const containers = model({
  opsets: { 'ai.onnx.ml': 1 },
  inputs: { x, words },
  outputs: ['list', 'scores', 'labels', 'same', 'half'],
  nodes: [
    node('SequenceConstruct', ['x', 'x'], ['list']),
    node('ai.onnx.ml:ZipMap', ['x'], ['scores'], { classlabels_int64s: [1, 2, 3, 4] }),
    node('ai.onnx.ml:ZipMap', ['x'], ['labels'], { classlabels_strings: ['a', 'b', 'c', 'd'] }),
    node('Identity', ['words'], ['same']),
    node('Split', ['x'], ['half', 'rest'], { axis: 1, num_outputs: 2 }),
  ],
});

const traces = {};
for (const [index, [bytes, inputs]] of [
  [rootModel(2), { x }],
  [loopModel(2), { x: f32([0, 5]) }],
  [containers, { x, words }],
].entries()) {
  const loaded = await load(bytes);
  const program = await loaded.convert();
  const { blob } = await saveTrace({
    modelName: 'seed.onnx',
    model: loaded,
    program,
    inputs,
    trace: await program.trace(inputs),
  });
  traces[`${index}.onnxtrace`] = new Uint8Array(await blob.arrayBuffer());
  for (let kind = 0; kind < 7; kind++)
    traces[`${index}-edit-${kind}`] = Uint8Array.of(index, kind, 40 * kind, 0, kind, 0);
}
writeFiles(join(process.argv[2], 'trace'), traces);

const arrays = [x, f64([[[1], [2]]]), i64(7), bool([1, 0]), words, tensor('float16', [0x3c00]), f32([], [0, 3])].map(
  writeNpy,
);
const respelled = (bytes) =>
  Buffer.from(Buffer.from(bytes).toString('latin1').replace("'<", "'>").replace('False', 'True '), 'latin1');
const npys = [...arrays, ...arrays.map(respelled)];
const archives = [0, 6].map((level) => zipSync({ 'x.npy': arrays[0], 'arr_1.npy': arrays[4] }, { level }));
const texts = [
  '1, 2.5, -3e2',
  '1 2 3\n4 5 6\n',
  'array([[1., nan], [inf, 2]], dtype=float32)',
  '"1,5";2\t1,000.5',
  '# a\n(true, ...)',
  '18446744073709551615',
];
const tensors = [npys, archives, texts, npys].flatMap((files, kind) =>
  files.map((file) => Buffer.concat([Uint8Array.of(kind, 0, 0, 0), Buffer.from(file)])),
);
writeFiles(join(process.argv[2], 'tensor'), { ...tensors });
