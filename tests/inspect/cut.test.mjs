import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { decodeValue, encodeValue, load } from 'onnxlens';
import { completeInputs, cutNodes, findTestCase, judgeTestCase } from 'onnxlens/inspect';
import { bool, decode, f32, graph, i64, model, node } from '../support/onnx.mjs';
import { importSource, scratchFolder, writeFiles } from '../support/project.mjs';
import { python } from './python.mjs';

const { ensureModel } = await importSource('tests/models/ensure.ts');
const root = scratchFolder();

async function passes(files) {
  const named = Object.entries(files).map(([path, bytes]) => ({ path, blob: new Blob([bytes]) }));
  const program = await (await load(files['model.onnx'])).convert();
  return (await judgeTestCase(program, await findTestCase(named))).passed;
}

/** Each cut must pass in both runtimes, and fail once its expected output is half a percent off. */
async function checkCuts(source, feeds, choose) {
  const loaded = await load(source);
  const trace = await (await loaded.convert()).trace(await completeInputs(loaded.inputs, feeds), { warm: false });
  const cuts = [];
  for (const ids of choose(await loaded.graph())) {
    const files = await cutNodes(loaded, trace, ids);
    assert.ok(await passes(files), ids.join());
    const path = 'test_data_set_0/output_0.pb';
    const expected = await decodeValue(files[path]);
    const wrong = await encodeValue({ ...expected, data: expected.data.map((number) => number * 1.005) });
    assert.equal(await passes({ ...files, [path]: wrong }), false, ids.join());
    cuts.push({ folder: writeFiles(join(root, encodeURIComponent(ids.join())), files), files });
  }
  const printed = await python(['judge_natively.py', ...cuts.map(({ folder }) => folder)]);
  assert.equal(printed.match(/passes/g).length, cuts.length);
  return cuts.map(({ files }) => decode('ModelProto', files['model.onnx']).graph.node.map(({ op_type }) => op_type));
}

test("ResNet-18's convolutions pass when cut out, in onnxruntime too, and a small fault does not", async () => {
  const convs = ({ nodes }) => nodes.filter(({ op }) => op === 'Conv').map(({ id }) => [id]);
  assert.equal((await checkCuts(join(ensureModel('resnet18'), 'model.onnx'), {}, convs)).length, 20);
});

test('a node is cut out of its branch, and an If loads though its other branch does not fit', async () => {
  const x = f32([[1, 2, 3]]);
  const branch = (...nodes) =>
    graph({ nodes, outputs: { t: { type: 'float32' } }, initializers: { k: f32(nodes.length) } });
  const bytes = model({
    inputs: { x: { type: 'float32', dims: ['rows', 'columns'] }, isWide: bool(1) },
    initializers: { last: i64([1]) },
    outputs: ['y'],
    nodes: [
      node('Constant', [], ['three'], { value: f32(3) }),
      node(
        'If',
        ['isWide'],
        ['y'],
        {
          then_branch: branch(node('Neg', ['x'], ['u']), node('Sum', ['u', 'k', 'three'], ['t'], {}, 'inner')),
          else_branch: branch(node('Squeeze', ['x', 'last'], ['t'], {}, 'narrow')),
        },
        'if',
      ),
    ],
  });
  const operators = await checkCuts(bytes, { x, isWide: bool(1) }, () => [['inner'], ['if'], ['narrow']]);
  assert.deepEqual(operators, [
    ['Constant', 'Sum'],
    ['Constant', 'If'],
    ['Constant', 'If'],
  ]);
});
