// Models that onnxruntime's tools made, each with one fault that compare must name.
import assert from 'node:assert/strict';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { compare, load } from 'onnxlens';
import { readNpz } from 'onnxlens/inspect';
import { projectRoot, scratchFolder } from '../support/project.mjs';
import { python } from './python.mjs';

const root = scratchFolder();
await python(['plant_faults.py', root, process.env.ONNXLENS_SEED ?? '0', '30']);
const all = JSON.parse(readFileSync(join(root, 'cases.json')));
const [cases, qlinear] = [all.slice(0, 30), all[30]];

async function traceOf({ folder }, name) {
  const program = await (await load(join(root, folder, `${name}.onnx`))).convert();
  return program.trace(readNpz(readFileSync(join(root, folder, 'inputs.npz'))), { warm: false });
}

async function assertFound(context, referenceOf) {
  const missed = [];
  for (const each of cases) {
    const { culprit } = await compare(await traceOf(each, 'faulty'), await referenceOf(each));
    if (!culprit?.name.startsWith(each.node)) missed.push({ ...each, culprit: culprit?.name });
  }
  context.diagnostic(`${30 - missed.length} of 30; missed: ${JSON.stringify(missed)}`);
  assert.ok(missed.length <= 3, JSON.stringify(missed));
}

test('against the float model, the culprit is the planted node in at least 27 of 30', (context) =>
  assertFound(context, (each) => traceOf(each, 'original')));

test("and against every value from onnxruntime, saved by the manual's Python", async (context) => {
  const manual = readFileSync(join(projectRoot, 'docs/comparing.md'), 'utf8');
  const [, script] = /```python\n(import numpy as np, onnx, onnxruntime.*?)```/s.exec(manual);
  for (const { folder } of cases) copyFileSync(join(root, folder, 'original.onnx'), join(root, folder, 'model.onnx'));
  const inEachFolder = 'import os, sys\nfor folder in sys.argv[2:]:\n  os.chdir(folder)\n  exec(sys.argv[1], {})';
  await python(['-c', inEachFolder, script, ...cases.map(({ folder }) => join(root, folder))]);
  await assertFound(context, ({ folder }) => readNpz(readFileSync(join(root, folder, 'values.npz'))));
});

test('a sound QDQ model is close to its original at a Conv whose Relu was dropped', async () => {
  const qdq = cases.find(({ form }) => form === 'qdq');
  const [sound, original] = [await traceOf(qdq, 'sound'), await traceOf(qdq, 'original')];
  assert.ok(sound.steps.every(({ op }) => op !== 'Relu'));
  for (const sides of [
    [sound, original],
    [original, sound],
  ]) {
    const { values, nodes } = await compare(...sides);
    assert.ok(values.find(({ name }) => name === 'Relu01_out').relativeError < 0.02);
    assert.ok(nodes.length > 10 && nodes.every(({ ownError }) => ownError < 0.05));
  }
});

test('QLinear operators are compared through their scales', async () => {
  const { culprit } = await compare(await traceOf(qlinear, 'faulty'), await traceOf(qlinear, 'original'));
  assert.ok(culprit.name.startsWith(qlinear.node), culprit.name);
  const { nodes } = await compare(await traceOf(qlinear, 'sound'), await traceOf(qlinear, 'original'));
  assert.equal(nodes.filter(({ op }) => op === 'QLinearConv').length, 7);
  assert.ok(
    nodes.every(({ ownError }) => ownError < 0.05),
    JSON.stringify(nodes),
  );
});
