import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as onnxlens from 'onnxlens';
import { importSource } from '../support/project.mjs';
import { compareEveryValue, compareOutputs, nameThePhotograph } from './checks.mjs';

const { toleranceOf } = await importSource('tests/models/catalogue.ts');
const { ensureModel } = await importSource('tests/models/ensure.ts');

function assertClose(model, { name, error }) {
  assert.ok(error <= toleranceOf(model), `${name} is off by ${error} of its largest value`);
}

for (const model of ['resnet18', 'minilm', 'minilm-int8']) {
  test(`${model} agrees with native onnxruntime as its input shapes change`, async () => {
    assertClose(model, await compareOutputs(onnxlens, ensureModel(model)));
  });
}

for (const model of ['resnet18', 'minilm']) {
  test(`every traced value of ${model} agrees with native onnxruntime`, async () => {
    assertClose(model, await compareEveryValue(onnxlens, ensureModel(model)));
  });
}

test('resnet18 sees a cat in the photograph', async () => {
  assert.match(await nameThePhotograph(onnxlens, ensureModel('resnet18')), /\bcat\b/);
});
