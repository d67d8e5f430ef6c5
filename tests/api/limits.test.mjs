// Small files that ask for too much. Each runs in a worker whose memory is capped and that is ended if it takes long.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { Worker } from 'node:worker_threads';
import { configure } from 'onnxlens';
import protobuf from 'protobufjs';
import { bool, f32, f64, float, graph, i32, i64, model, node, str, u8 } from '../support/onnx.mjs';
import { addRelu, float32 } from './models.mjs';

protobuf.util.recursionLimit = 2000;

// Far above what a refusal takes, and far below what any of these would take without one.
const watchdogMs = 60_000;
const memoryBytes = 400e6;

const script = `
  const { parentPort } = require('node:worker_threads');
  const { configure, engineInfo, load } = require('onnxlens');
  const defaults = { modelBytes: 2 ** 31 - 1, nodes: 1e6, rank: 32, nesting: 32, functionExpansion: 1e6, memoryBytes: ${memoryBytes}, work: 2e12 };
  configure({ maxThreads: 1 });
  parentPort.on('message', async ({ bytes, feeds, limits }) => {
    const [made, answer] = [[], {}];
    try {
      configure({ limits: { ...defaults, ...limits } });
      made.push(await load(bytes));
      made.push(await made[0].convert());
      answer.ir = await made[1].ir();
      if (feeds) answer.outputs = await made[1].run(feeds);
    } catch ({ name, code, message, node }) {
      answer.error = { name, code, message, node };
    }
    for (const handle of made) handle.dispose();
    parentPort.postMessage({ ...answer, heapBytes: (await engineInfo()).heapBytes });
  });`;
const worker = new Worker(script, { eval: true });
after(() => worker.terminate());

async function attempt(request) {
  const watchdog = setTimeout(() => worker.terminate(), watchdogMs);
  const answer = await new Promise((resolve, reject) => {
    worker
      .removeAllListeners('exit')
      .once('exit', () => reject(new Error('no answer')))
      .once('message', resolve)
      .postMessage(request);
  }).finally(() => clearTimeout(watchdog));
  assert.ok(answer.heapBytes < 2 * memoryBytes, `the heap has ${answer.heapBytes} bytes`);
  return answer;
}

function refuses(name, message, build, { limits, node: blamed } = {}) {
  test(`${name} is a limit error, and the engine works afterwards`, async () => {
    const { feeds = {}, ...fields } = build();
    const { error } = await attempt({ bytes: model({ inputs: feeds, outputs: ['y'], ...fields }), feeds, limits });
    assert.deepEqual([error?.name, error?.code], ['OnnxLensError', 'limit'], error?.message);
    assert.match(error.message, message);
    if (blamed) assert.equal(error.node, blamed);
    assert.deepEqual((await attempt({ bytes: addRelu, feeds: [f32([[1, 2]])] })).outputs, { y: f32([[2, 0]]) });
  });
}

const times = (count, item) => Array.from({ length: count }, (_, index) => item(index));
const chain = (count, link) =>
  times(count, (index) => link(index === 0 ? 'x' : `v${index}`, index === count - 1 ? 'y' : `v${index + 1}`));
const x = f32([1]);

/** Each of `depth` functions calls the next `calls` times. */
function nestedCalls(depth, calls, leaf = [node('Neg', ['x'], ['y'])]) {
  const opset_import = [
    { domain: '', version: 21 },
    { domain: 'own', version: 1 },
  ];
  const functions = times(depth, (level) => ({
    name: `F${level}`,
    domain: 'own',
    input: ['x'],
    output: ['y'],
    opset_import,
    node: level === depth - 1 ? leaf : chain(calls, (from, to) => node(`own:F${level + 1}`, [from], [to])),
  }));
  return { nodes: [node('own:F0', ['x'], ['y'])], opsets: { own: 1 }, functions, feeds: { x } };
}

function nestedIfs(depth) {
  const other = graph({ nodes: [node('Abs', ['x'], ['y'])], outputs: ['y'] });
  let nodes = [node('Neg', ['x'], ['y'])];
  for (let level = 0; level < depth; level++) {
    nodes = [node('If', ['c'], ['y'], { then_branch: graph({ nodes, outputs: ['y'] }), else_branch: other })];
  }
  return { nodes, feeds: { c: bool(1), x } };
}

function nestedLoops(depth) {
  let nodes = [node('Neg', ['x'], ['y'])];
  for (let level = 0; level < depth; level++) {
    nodes = [
      node('Loop', ['once', '', 'x'], ['y'], {
        body: graph({ nodes, inputs: ['i', 'go', 'x'], outputs: ['go', 'y'] }),
      }),
    ];
  }
  return { nodes, feeds: { x }, initializers: { once: i64(1) } };
}

const nestedType = (depth) => (depth === 0 ? {} : { sequence_type: { elem_type: nestedType(depth - 1) } });
const negations = (count) => ({ nodes: chain(count, (from, to) => node('Neg', [from], [to])), feeds: { x } });

refuses('a file past modelBytes', /limits\.modelBytes/, () => negations(100), { limits: { modelBytes: 1000 } });
refuses('a graph past nodes', /limits\.nodes/, () => negations(100), { limits: { nodes: 99 } });
refuses('an input of rank 33', /limits\.rank/, () => ({ ...negations(1), feeds: { x: f32([1], Array(33).fill(1)) } }));
refuses('a shape of rank 33 at run time', /limits\.rank/, () => ({
  nodes: [node('Reshape', ['x', 'shape'], ['y'])],
  feeds: { x, shape: i64(Array(33).fill(1)) },
}));
for (const depth of [33, 45, 300]) refuses(`nesting ${depth} subgraphs`, /limits\.nesting/, () => nestedIfs(depth));
for (const depth of [33, 200]) {
  refuses(`nesting ${depth} types`, /limits\.nesting/, () => ({
    ...negations(1),
    value_info: [{ name: 'y', type: nestedType(depth) }],
  }));
}
refuses('a chain of 3,000 functions', /limits\.nesting/, () => nestedCalls(3000, 1));
refuses('functions that double 30 times', /limits\.functionExpansion/, () => nestedCalls(30, 2));
refuses('functions that repeat a wide node', /limits\.functionExpansion/, () =>
  nestedCalls(17, 2, [node('Sum', Array(4000).fill('x'), ['y'])]),
);
refuses('a node with 1,000 attributes', /1000 attributes/, () => ({
  nodes: [node('Neg', ['x'], ['y'], Object.fromEntries(times(1000, (index) => [`__${index}`, 1])))],
}));
refuses('importing 1,000 opsets', /1001 entries/, () => ({
  ...negations(1),
  opsets: Object.fromEntries(times(1000, (index) => [`d${index}`, 1])),
}));

const small = { limits: { memoryBytes: 8e6 } };
refuses('a tensor of 4 TB', /2 GiB/, () => ({
  nodes: [node('Expand', ['x', 'shape'], ['y'])],
  feeds: { x, shape: i64([2 ** 40]) },
}));
refuses('a tensor whose size wraps to 4 in 32 bits', /2 GiB/, () => ({
  nodes: [node('Expand', ['x', 'shape'], ['y'])],
  feeds: { x, shape: i64([641, 6_700_417]) },
}));
refuses('a tensor past memoryBytes', /limits\.memoryBytes/, () => ({
  nodes: [node('Expand', ['x', 'shape'], ['y'])],
  feeds: { x, shape: i64([2e8]) },
}));
refuses('a graph that expands past memoryBytes', /limits\.memoryBytes/, () => nestedCalls(18, 2), small);
refuses(
  'a string that doubles 40 times',
  /limits\.memoryBytes/,
  () => ({ nodes: chain(40, (from, to) => node('StringConcat', [from, from], [to])), feeds: { x: str(['a']) } }),
  small,
);
refuses(
  'a sequence of 100 million empty tensors',
  /limits\.memoryBytes/,
  () => ({ nodes: [node('SplitToSequence', ['x'], ['y'], {}, 'subject')], feeds: { x: f32([], [1e8, 0]) } }),
  { ...small, node: 'subject' },
);
refuses(
  'an endless Loop that collects',
  /limits\.memoryBytes/,
  () => ({ nodes: [node('Loop', ['', ''], ['y'], { body: graph({ inputs: ['i', 'go'], outputs: ['go', 'i'] }) })] }),
  small,
);

/** A node whose operands are one number spread over a shape, which the run computes. A tensor is stored as it is. */
function onSpread(op, attributes, ...operands) {
  const [nodes, feeds, initializers] = [[], {}, {}];
  const names = operands.map((operand, index) => {
    if (operand === undefined) return '';
    if (operand.data) return ((initializers[`a${index}`] = operand), `a${index}`);
    const [value, dims] = operand[0].data ? operand : [f32(0), operand];
    [feeds[`value${index}`], initializers[`dims${index}`]] = [value, i64(dims)];
    nodes.push(node('Expand', [`value${index}`, `dims${index}`], [`a${index}`]));
    return `a${index}`;
  });
  const opsets = { 'com.microsoft': 1, 'ai.onnx.ml': 3 };
  return { opset: 23, opsets, nodes: [...nodes, node(op, names, ['y'], attributes, 'subject')], feeds, initializers };
}

const image = [1, 1, 2000, 2000];
const deepChain = 20_000;
const tooMuchWork = {
  Conv: [{}, image, [1, 1, 1000, 1000]],
  ConvTranspose: [{}, image, [1, 1, 1000, 1000]],
  ConvInteger: [{}, [u8(0), image], [u8(0), [1, 1, 1000, 1000]]],
  MatMulInteger: [{}, [u8(0), [2000, 1, 1, 80_000]], [u8(0), [1, 1000, 80_000, 1]]],
  MaxPool: [{ kernel_shape: [1000, 1000] }, image],
  Attention: [{}, [1, 1, 1e6, 1], [1, 1, 1e6, 1], [1, 1, 1e6, 1]],
  RNN: [{ hidden_size: 3000 }, [f64(0), [10_000, 1, 1]], [f64(0), [1, 3000, 1]], [f64(0), [1, 3000, 3000]]],
  GridSample: [{ mode: 'cubic' }, Array(26).fill(1), [...Array(25).fill(1), 24]],
  RoiAlign: [{ sampling_ratio: 60_000, output_height: 50, output_width: 50 }, [1, 1, 4, 4], [1, 4], i64([0])],
  MaxRoiPool: [{ pooled_shape: [1, 1] }, image, f32(times(5000, () => [0, 0, 0, 1999, 1999]))],
  TfIdfVectorizer: [
    {
      mode: 'TF',
      pool_int64s: [0, 0],
      ngram_counts: [0, 0],
      ngram_indexes: [0],
      min_gram_length: 2,
      max_gram_length: 2,
      max_skip_count: 1e9,
    },
    [i32(0), [1e6]],
  ],
  'ai.onnx.ml:TreeEnsembleRegressor': [
    {
      n_targets: 1,
      nodes_treeids: Array(deepChain).fill(0),
      nodes_nodeids: times(deepChain, (id) => id),
      nodes_featureids: Array(deepChain).fill(0),
      nodes_modes: times(deepChain, (id) => (id === deepChain - 1 ? 'LEAF' : 'BRANCH_LEQ')),
      nodes_values: float(Array(deepChain).fill(0)),
      nodes_truenodeids: times(deepChain, (id) => (id + 1) % deepChain),
      nodes_falsenodeids: times(deepChain, (id) => (id + 1) % deepChain),
      target_treeids: [0],
      target_nodeids: [deepChain - 1],
      target_ids: [0],
      target_weights: float([1]),
    },
    [5e6, 1],
  ],
};
for (const [op, operands] of Object.entries(tooMuchWork)) {
  refuses(`${op} on operands that would take many minutes`, /limits\.work/, () => onSpread(op, ...operands), {
    node: 'subject',
  });
}

// These are refused only under a lower limit: they would need more memory first, or count their work as they go.
const pastLowerWork = {
  Det: [{}, [1000, 1000]],
  MatMul: [{}, [f64(0), [400, 400]], [f64(0), [400, 400]]],
  Gemm: [{}, [2000, 2000], [2000, 2000]],
  NonMaxSuppression: [{}, [1, 1e6, 4], [1, 1, 1e6], i64([1e6])],
  Equal: [{}, [str('a'.repeat(1e6)), [1e6]], str('a'.repeat(1e6))],
  RegexFullMatch: [{ pattern: '(?:a*b?){500}'.repeat(20) }, [str('a'.repeat(1e6)), [1]]],
  'com.microsoft:MatMulNBits': [
    { K: 2048, N: 2048, bits: 4, block_size: 32 },
    [2048, 2048],
    [u8(0), [2048, 64, 16]],
    [2048 * 64],
  ],
};
for (const [op, operands] of Object.entries(pastLowerWork)) {
  refuses(`${op} past a lower limit on work`, /limits\.work/, () => onSpread(op, ...operands), {
    node: 'subject',
    limits: { work: 1e9 },
  });
}

test('work is counted for each operator, not for the run', async () => {
  const bytes = model({
    nodes: chain(50, (from, to) => node('MatMul', [from, from], [to])),
    inputs: { x: float32(64, 64) },
    outputs: ['y'],
  });
  const zeros = f32(new Float32Array(4096), [64, 64]);
  assert.deepEqual((await attempt({ bytes, feeds: [zeros], limits: { work: 64 ** 3 } })).outputs, { y: zeros });
  assert.equal((await attempt({ bytes, feeds: [zeros], limits: { work: 64 ** 3 - 1 } })).error.code, 'limit');
});

test('constants that a small file generates are folded only so far, and the rest is left to the run', async () => {
  const generated = (size, nodes) =>
    model({
      nodes: [node('ConstantOfShape', ['size'], ['x']), ...nodes],
      initializers: { size: i64([size]), eight: i64([8]) },
      outputs: ['y'],
    });
  const longChain = await attempt({
    bytes: generated(
      1e7,
      chain(3000, (from, to) => node('Neg', [from], [to])),
    ),
  });
  // Those that are left are steps of fused chains.
  assert.ok(longChain.ir.match(/[=+"] ?Neg\b/g).length > 2900);
  const growing = await attempt({
    bytes: generated(
      1e3,
      chain(6, (from, to) => node('Tile', [from, 'eight'], [to])),
    ),
  });
  assert.equal(growing.ir.match(/= Tile/g).length, 2);
});

for (const [name, build] of Object.entries({
  Ifs: nestedIfs,
  Loops: nestedLoops,
  functions: (depth) => nestedCalls(depth, 1),
})) {
  test(`${name} can nest as deep as the highest setting allows`, async () => {
    const { feeds, ...fields } = build(128);
    const answer = await attempt({
      bytes: model({ inputs: feeds, outputs: ['y'], ...fields }),
      feeds,
      limits: { nesting: 128 },
    });
    assert.deepEqual(answer.error ?? answer.outputs, { y: f32([-1]) });
  });
}

test('a setting that the stack could not bear is refused', () => {
  assert.throws(() => configure({ limits: { nesting: 129 } }), {
    code: 'invalid-input',
    message: /limits\.nesting can be at most 128/,
  });
});
