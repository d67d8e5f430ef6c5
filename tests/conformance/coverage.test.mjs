import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { load, supportedOperators } from 'onnxlens';
import { model, node } from '../support/onnx.mjs';
import { importSource } from '../support/project.mjs';

const { operatorPage } = await importSource('tests/conformance/operator-page.ts');
const operators = await supportedOperators();

test('every version of every operator has a converter or a reason, and the page says so', () => {
  const { saved, current } = operatorPage(operators);
  assert.equal(saved, current, 'docs/operators.md is out of date: run `npm run docs:operators`');
});

test('a version that is missing or does not exist is noticed', () => {
  const altered = operators.map((entry) => (entry.op === 'Abs' ? { ...entry, versions: [1, 7, 13] } : entry));
  assert.throws(() => operatorPage(altered), /version 6 has no converter\n.*lists version 7/);
});

test("one of onnxruntime's operators with neither a converter nor a reason is noticed", () => {
  assert.throws(() => operatorPage(operators.filter(({ op }) => op !== 'QMoE')), /QMoE has neither/);
});

test('no version has two converters', () => {
  assert.deepEqual(
    operators.filter(({ versions }) => new Set(versions).size < versions.length),
    [],
  );
});

test('a model with refused operators loads, and gives the reasons that the page does', async () => {
  const nodes = [node('ImageDecoder', ['x'], ['y']), node('ai.onnx.preview.training:Gradient', ['y'], ['z'])];
  const loaded = await load(model({ nodes, inputs: ['x'], outputs: ['z'], opsets: { 'ai.onnx.preview.training': 1 } }));
  const page = readFileSync(new URL('../../docs/operators.md', import.meta.url), 'utf8');
  assert.equal(loaded.unsupported.length, 2);
  for (const { op, reason } of loaded.unsupported) assert.ok(page.includes(`| ${op} | ${reason} |`), op);
  await assert.rejects(loaded.convert(), { code: 'unsupported' });
});
