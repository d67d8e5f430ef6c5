// `npm run bench:page`: how the page copes with 10,000 nodes, and what tracing costs. docs/page.md has the method.
import { join } from 'node:path';
import { load } from 'onnxlens';
import { completeInputs } from 'onnxlens/inspect';
import { importSource } from '../support/project.mjs';
import { controlsOf, pageUrl, servePage } from '../browser/inspector.mjs';
import { launchChromium } from '../browser/launch.mjs';
import { writeModels } from '../inspect/models.mjs';
import { startTable } from '../models/markdown.mjs';
import { f32, model, node } from '../support/onnx.mjs';
import { figure, median, times } from './statistics.mjs';

const { ensureModel } = await importSource('tests/models/ensure.ts');
const BLOCKS = 1000;
const REPEATS = 3;

/** Gated residual blocks of ten nodes, with one mask that reaches every block. */
function largeModel(scoped) {
  const square = (seed) =>
    f32(
      Array.from({ length: 64 }, (_, i) => Math.sin(seed + i) / 4),
      [8, 8],
    );
  const initializers = {};
  const nodes = [];
  let trunk = 'x';
  for (let block = 0; block < BLOCKS; block++) {
    const add = (op, ...inputs) => {
      const scope = scoped ? `/stage.${Math.floor(block / 25)}/block.${block % 25}/` : '';
      const name = `${scope}${op}_${nodes.length}`;
      nodes.push(node(op, inputs, [`${name}_output`], {}, name));
      return `${name}_output`;
    };
    Object.assign(initializers, { [`gate${block}`]: square(block), [`value${block}`]: square(-block) });
    const gate = add('Softmax', add('Add', add('MatMul', trunk, `gate${block}`), 'mask'));
    const value = add('Neg', add('Relu', add('MatMul', trunk, `value${block}`)));
    trunk = add('Tanh', add('Add', trunk, add('Sigmoid', add('Mul', gate, value))));
  }
  const matrix = { type: 'float32', dims: [4, 8] };
  return model({ inputs: { x: matrix, mask: matrix }, outputs: { [trunk]: matrix }, initializers, nodes });
}

function watchPage() {
  const { document, PerformanceObserver, requestAnimationFrame } = globalThis;
  globalThis.longestTask = 0;
  new PerformanceObserver((list) => {
    for (const { duration } of list.getEntries()) globalThis.longestTask = Math.max(globalThis.longestTask, duration);
  }).observe({ type: 'longtask' });
  const when = (condition) =>
    new Promise((resolve) => {
      const check = () => requestAnimationFrame(condition() ? () => resolve(performance.now()) : check);
      check();
    });
  globalThis.milestones = Promise.all([
    when(() => document.querySelector('.graph[aria-busy=false] canvas:not([hidden])')),
    when(() => document.querySelector('button.primary[aria-disabled=false]:enabled')),
  ]);
}

/** Frames a second while the graph is moved on every frame for a second and a half. */
async function pan(canvas) {
  const start = performance.now();
  let frames = 0;
  for (; performance.now() - start < 1500; frames++) {
    canvas.dispatchEvent(new globalThis.WheelEvent('wheel', { deltaY: frames % 40 < 30 ? 12 : -24 }));
    await new Promise(globalThis.requestAnimationFrame);
  }
  return (1000 * frames) / (performance.now() - start);
}

async function visit(browser, url, scoped) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const { button, run, find } = controlsOf(page);
  await page.addInitScript(watchPage);
  await page.goto(url);
  const [drawn, ready] = await page.evaluate('milestones');
  await run();
  if (scoped) await button('Expand all groups').click();
  await find('Tanh_5009');
  await page.getByRole('region', { name: 'Tensor' }).getByRole('img').waitFor();
  const canvas = page.getByLabel(/Model graph/);
  const rates = [await canvas.evaluate(pan)];
  for (let step = 0; step < 6; step++) await button('Zoom out').click();
  rates.push(await canvas.evaluate(pan));
  await button('Fit the graph').click();
  rates.push(await canvas.evaluate(pan));
  await button('Time').click();
  await button('Optimised IR').click();
  await page.getByLabel('IR text', { exact: true }).check();
  await page.locator('.graph[aria-busy=false]').waitFor();
  const longest = await page.evaluate('longestTask');
  await page.close();
  return { drawn, ready, rates, longest };
}

async function measurePage() {
  const pathOf = writeModels({ 'scoped.onnx': largeModel(true), 'flat.onnx': largeModel(false) });
  const [server, browser] = await Promise.all([servePage({ '/models/': pathOf() }), launchChromium()]);
  const printRow = startTable(
    '10,000 nodes',
    'Graph drawn',
    'Run enabled',
    'Panning: close, far, whole',
    'Longest task',
  );
  try {
    for (const scoped of [true, false]) {
      const visits = [];
      while (visits.length < REPEATS)
        visits.push(await visit(browser, pageUrl(server, `/models/${scoped ? 'scoped' : 'flat'}.onnx`), scoped));
      const typical = (pick) => median(visits.map(pick)).toFixed(0);
      const longest = Math.max(...visits.map((each) => each.longest));
      printRow(
        scoped ? 'With name scopes' : 'Without',
        `${typical(({ drawn }) => drawn)} ms`,
        `${typical(({ ready }) => ready)} ms`,
        `${[0, 1, 2].map((zoom) => typical(({ rates }) => rates[zoom])).join(', ')} frames/s`,
        longest ? `${longest} ms` : 'under 50 ms',
      );
    }
  } finally {
    await browser.close();
    server.close();
  }
}

async function measureTracing(name) {
  const loaded = await load(join(ensureModel(name), 'model.onnx'));
  const [program, unfused] = [
    await loaded.convert({ threads: 1 }),
    await loaded.convert({ threads: 1, optimize: false }),
  ];
  const feeds = await completeInputs(loaded.inputs);
  const time = async (work) => {
    const start = performance.now();
    await work();
    return performance.now() - start;
  };
  const pairs = [];
  while (pairs.length < 11)
    pairs.push([
      await time(() => unfused.run(feeds)),
      await time(async () => (await program.trace(feeds, { warm: false })).dispose()),
    ]);
  const typical = (pick) => median(pairs.slice(2).map(pick));
  const printRow = startTable('Model', 'Run without fusion', 'Trace', 'Ratio');
  printRow(
    name,
    `${figure(typical(([run]) => run))} ms`,
    `${figure(typical(([, trace]) => trace))} ms`,
    times(typical(([run, trace]) => trace / run)),
  );
}

const [only] = process.argv.slice(2);
if (only !== 'tracing') await measurePage();
if (only !== 'graph') await measureTracing('resnet50');
