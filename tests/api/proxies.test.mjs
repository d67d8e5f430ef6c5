// Frameworks such as Vue keep what a program gives them inside deep proxies.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { openModel } from 'onnxlens/read';
import { f32 } from '../support/onnx.mjs';
import { scratchFolder } from '../support/project.mjs';
import { addRelu, failsWith, reactive } from './models.mjs';

test('a model, a program, a trace and a kept value work inside a Proxy', async () => {
  const model = reactive(await load(addRelu));
  const program = reactive(await model.convert(reactive({ shapes: { x: [1, 2] } })));
  const feeds = reactive({ x: f32([[1, 2]]) });
  assert.deepEqual(await program.run(feeds), { y: f32([[2, 0]]) });
  assert.deepEqual(await reactive(await program.trace(feeds)).value('sum'), f32([[2, -8]]));
  const kept = reactive(await program.run(feeds, { keep: ['y'] })).y;
  assert.deepEqual(await kept.read(), f32([[2, 0]]));
  assert.deepEqual(await program.run([kept]), { y: f32([[3, 0]]) });
  program.dispose();
  await failsWith(program.run(feeds), 'disposed');
});

test("a model's files can be read inside a Proxy", async () => {
  const { files } = reactive(await openModel(scratchFolder({ 'model.onnx': addRelu, 'config.json': '{ "size": 2 }' })));
  assert.deepEqual(await files.json('config.json'), { size: 2 });
});
