// The table of passes, as the API and the command line show it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { graphBuilder } from '../support/graph-builder.mjs';
import { model } from '../support/onnx.mjs';
import { cli, execute, output, projectRoot, scratchFolder } from '../support/project.mjs';
import { signed } from '../support/samples.mjs';

const { op, nodes, initializers } = graphBuilder();
const features = op('Conv', ['x', signed(4, 4, 3, 3)], { strides: [2, 1] });
const outputs = [op('Mul', [features, op('Sigmoid', [features])])];
const bytes = model({ nodes, initializers, outputs, inputs: { x: signed(1, 4, 8, 8) } });
const program = await (await load(bytes)).convert();
const operatorsAfter = async (after) => (await program.graph({ after })).nodes.map((node) => node.op).join(' ');

test('the IR can be seen after any pass', async () => {
  assert.equal(await operatorsAfter('simplify'), 'Conv Sigmoid Mul');
  assert.equal(await operatorsAfter('activations-and-norms'), 'Conv Swish');
  assert.equal(await operatorsAfter('layout'), 'Transpose Conv Swish Transpose');
  assert.equal(await program.ir({ after: (await program.passes()).at(-1).name }), await program.ir());
  await assert.rejects(program.ir({ after: 'fusion' }), { code: 'invalid-input', message: /no pass "fusion".*layout/ });
  await assert.rejects(program.ir({ after: 'layout', stage: 'imported' }), { code: 'invalid-input' });
});

test('each rule is counted, and the manual names each pass', async () => {
  const passes = await program.passes();
  const applied = passes.flatMap(({ rules }) => Object.entries(rules)).filter(([, times]) => times > 0);
  assert.deepEqual(applied, [
    ['recognize_activation', 1],
    ['move_channels_last', 2],
    ['fuse_activation', 1],
  ]);
  const manual = readFileSync(join(projectRoot, 'docs/optimiser.md'), 'utf8');
  for (const { name } of passes) assert.ok(manual.includes(`\`${name}\``), name);
});

test('attributes come in their own types, and as text', async () => {
  const conv = (await program.graph()).nodes.find((node) => node.op === 'Conv');
  assert.deepEqual(conv.attributeValues, { strides: [2, 1], activation: 'Swish(1)' });
  assert.deepEqual(conv.attributes, { strides: '[2, 1]', activation: 'Swish(1)' });
});

test('onnxlens ir takes --after and --passes', async () => {
  const ir = [cli, 'ir', join(scratchFolder({ 'model.onnx': bytes }), 'model.onnx')];
  assert.equal(await output(process.execPath, [...ir, '--after', 'layout']), await program.ir({ after: 'layout' }));
  assert.match(await output(process.execPath, [...ir, '--passes']), /^epilogues +3 +fuse_activation 1$/m);
  const { status, stderr } = await execute(process.execPath, [...ir, '--after', 'fusion']);
  assert.deepEqual([status, /the passes are simplify, /.test(stderr)], [2, true]);
});
