// The value on screen is the one that was asked for, and a fault is laid at the right node.
import assert from 'node:assert/strict';
import { writeModels } from '../inspect/models.mjs';
import { nestedLoops, twoBranches, twoLoops } from '../inspect/subgraph-models.mjs';
import { dataType, f32, model, node, tensor } from '../support/onnx.mjs';
import { servePage } from './inspector.mjs';
import { shows, showsCell, startWalks } from './walks.mjs';

const floats = (...dims) => ({ type: 'float32', dims });
const SIDE = 600;
const onePit = new Float32Array(SIDE * SIDE).fill(1);
// Sampling 600 down to 512 passes over 109.
onePit[SIDE * 109 + 109] = -1;

const pathOf = writeModels({
  'loops.onnx': twoLoops,
  'nested.onnx': nestedLoops,
  'branches.onnx': twoBranches(true),
  'function.onnx': model({
    opsets: { own: 1, 'com.example': 1 },
    inputs: { x: floats(2) },
    outputs: ['y'],
    nodes: [
      node('Constant', [], ['k'], { value: f32([41, 42]) }),
      node('own:Block', ['x', 'k'], ['y'], { many: Array.from({ length: 40 }, (_, i) => 100 + i) }, 'call'),
    ],
    functions: [
      {
        name: 'Block',
        domain: 'own',
        input: ['a', 'b'],
        output: ['c'],
        attribute: ['many'],
        node: [node('com.example:Mystery', ['a', 'b'], ['c'], {}, 'inner')],
        opset_import: [
          { domain: '', version: 21 },
          { domain: 'com.example', version: 1 },
        ],
      },
    ],
  }),
  'pit.onnx': model({
    inputs: { x: floats(1) },
    outputs: ['y'],
    initializers: { ground: f32(onePit, [SIDE, SIDE]) },
    nodes: [node('Mul', ['ground', 'x'], ['scaled']), node('Sqrt', ['scaled'], ['root']), node('Neg', ['root'], ['y'])],
  }),
  'overflow.onnx': model({
    inputs: { x: floats(1) },
    outputs: ['y'],
    nodes: [
      node('Cast', ['x'], ['half'], { to: dataType('float16') }),
      node('Mul', ['half', 'half'], ['square']),
      node('Sin', ['square'], ['y']),
    ],
  }),
  // ONNX calls the function here, and onnxruntime its own Relu.
  'shadow.onnx': model({
    inputs: { x: floats(1) },
    outputs: ['y'],
    nodes: [node('Relu', ['x'], ['y'])],
    functions: [
      { name: 'Relu', input: ['a'], output: ['b'], node: [node('Neg', ['a'], ['b'])], opset_import: [{ version: 21 }] },
    ],
  }),
  'conv.onnx': model({
    inputs: { x: floats(1, 8, 10, 10) },
    outputs: ['y'],
    initializers: { kernel: tensor('float32', new Float32Array(8 * 8 * 9).fill(0.5), [8, 8, 3, 3]) },
    nodes: [
      node('Conv', ['x', 'kernel'], ['summed'], {}, 'first'),
      node('Relu', ['summed'], ['positive'], {}, 'second'),
      node('Conv', ['positive', 'kernel'], ['y'], {}, 'third'),
    ],
  }),
});
const walk = await startWalks(await servePage({ '/models/': pathOf() }));

walk('Loops and branches that share names keep their own values', '/models/loops.onnx', async (controls) => {
  const { page, run, type, open, find, rows, tensor: viewer, selection } = controls;
  const operand = (name) => selection.getByRole('button', { name: new RegExp(`^${name}\\b`) }).click();
  await type('x', '0');
  await run();
  await rows.filter({ hasText: 'pass #1' }).click();
  await showsCell(viewer, '300');
  await rows.filter({ hasText: 'multiply #1' }).click();
  await operand('k');
  await showsCell(viewer, '10');
  await operand('carried');
  await showsCell(viewer, '30');

  await open(pathOf('nested.onnx'));
  await type('x', '1');
  await run();
  await rows.filter({ hasText: 'add #2' }).click();
  await operand('doubled');
  await showsCell(viewer, '10');

  await open(pathOf('branches.onnx'));
  await run();
  await page.getByLabel('Search nodes').fill('scale');
  assert.deepEqual(await page.getByRole('listbox').getByRole('option').allInnerTexts(), [
    'Mul scale in choose/else_branch',
    'Mul scale in choose/then_branch',
  ]);
  for (const [branch, k] of [
    ['then', '2'],
    ['else', '100'],
  ]) {
    await find(`scale ${branch}_branch`);
    await operand('k');
    await showsCell(viewer, k);
  }

  // Down goes into the open If, and not past it.
  await find('choose');
  await page.getByLabel(/Model graph/).press('ArrowDown');
  await shows(selection, /in choose\/\w+_branch/);
});

walk(
  'a model that cannot run shows its constants, attributes and functions',
  '/models/function.onnx',
  async (controls) => {
    const { page, button, find, tensor: viewer, selection } = controls;
    await find('call');
    await selection.getByRole('button', { name: /^k / }).click();
    await showsCell(viewer, '42');
    await shows(selection, /138, 139\]/);
    await button('Open many').click();
    await shows(viewer, 'int64[40]');
    await button('Open the function').click();
    await page.locator('.graph[aria-busy=false]').waitFor();
    for (let press = 0; press < 2; press++) await page.getByLabel(/Model graph/).press('ArrowDown');
    await selection.getByRole('heading', { name: 'Mystery' }).waitFor();
    await shows(selection, 'Not supported');
    await button('Back to the model').click();
    await button('Back to the model').waitFor({ state: 'detached' });
  },
);

walk('one NaN is counted, drawn and found, and an overflow is named', '/models/pit.onnx', async (controls) => {
  const { page, button, run, idle, type, open, outputs, tensor: viewer } = controls;
  await run();
  await page.getByLabel('Fused').check();
  await shows(page, 'fused step');
  await idle();
  await button('First NaN: Sqrt').waitFor();
  await outputs.getByRole('button', { name: '1 NaN' }).click();
  await showsCell(viewer, 'NaN');
  await shows(viewer, '[109, 109]');
  await button('Images').click();
  const greenPixels = await viewer.locator('canvas').evaluate((map) => {
    const { data } = map.getContext('2d').getImageData(0, 0, map.width, map.height);
    return data.filter((level, at) => at % 4 === 1 && level === 255 && data[at - 1] === 0).length;
  });
  assert.equal(greenPixels, 1);

  await open(pathOf('overflow.onnx'));
  await type('x', '300');
  await run();
  await button('First overflow: Mul').waitFor();
  await shows(page, '65504');
});

walk('costs and algorithms are listed, and the details follow the view', '/models/conv.onnx', async (controls) => {
  const { page, button, run, idle, find, rows, selection } = controls;
  await run();
  await button('Cost').click();
  // 8 × 8 positions, 8 filters and 8 × 9 weights in each.
  assert.match(await rows.first().innerText(), /^0\s+Conv[^]*36\.9 ?k[^]*2\.3 kB[^]*2\.0 kB/);
  await page.getByLabel('Fused').check();
  await button('Algorithm').waitFor();
  await idle();

  await find('second');
  await selection.getByRole('heading', { name: 'Relu' }).waitFor();
  await button('Optimised IR').click();
  await shows(selection, 'first, second');
  for (const query of ['kernel', 'relu']) {
    await page.getByLabel('Search nodes').fill(query);
    await page.getByRole('option', { name: /Conv first/ }).waitFor();
  }
});

walk('warnings are in view, and the dialect is switched for one model', '/models/shadow.onnx', async (controls) => {
  const { page, button, run, idle, type, open, rows, outputs } = controls;
  await type('x', '5');
  await run();
  await shows(outputs, /^-5$/);
  await rows.first().click();
  await button('1 warning').click();
  await shows(page, 'its own operator');
  await page.getByLabel('Dialect').selectOption('onnxruntime');
  await shows(page.getByRole('banner'), 'dialect');
  await idle();
  assert.equal(await rows.count(), 0);
  await run();
  await shows(outputs, /^5$/);
  await open(pathOf('conv.onnx'));
  assert.equal(await page.getByLabel('Dialect').inputValue(), 'onnx');
});
