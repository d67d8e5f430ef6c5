import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { encode, tensorProto } from '../support/onnx.mjs';
import { runOnPeer } from '../support/peer-model.mjs';
import { cli, execute, importSource, output, scratchFolder } from '../support/project.mjs';
import { signed } from '../support/samples.mjs';
import { npyFile } from '../support/value-files.mjs';
import { normRatio, several, slowLayer, tiedTable, unevenLayers, unevenSamples } from './shrink-models.mjs';

const { lightPython } = await importSource('tests/models/environments.ts');

const named = (pathOf, contentsOf) =>
  Object.fromEntries(unevenSamples(10).map(({ x }, index) => [pathOf(index), contentsOf(x)]));
const folder = scratchFolder({
  'model.onnx': unevenLayers,
  'tied.onnx': tiedTable,
  ...named(
    (index) => `case/test_data_set_${index}/input_0.pb`,
    (x) => encode('TensorProto', tensorProto('x', x)),
  ),
  ...named(
    (index) => `arrays/${index}.npy`,
    (x) => npyFile('<f4', 'False', '(4, 128)', Buffer.from(x.data.buffer)),
  ),
  'stack.npy': npyFile('<f4', 'False', '(10, 128)', Buffer.from(signed(10, 128).data.buffer)),
  'arrays/.DS_Store': 'not a sample',
  'rows.csv': several(10, () => signed(128).data.join(',')).join('\n'),
  'empty/.keep': '',
});
const shrink = (...args) => execute(process.execPath, [cli, 'shrink', ...args], { cwd: folder });

test('samples are test folders, arrays or the rows of a table', async () => {
  for (const samples of ['case', 'arrays', 'stack.npy', 'rows.csv']) {
    const { status, stdout, stderr } = await shrink(
      'model.onnx',
      '--samples',
      samples,
      '--tolerance',
      '2%',
      '-o',
      'small.onnx',
      '--force',
      '--json',
    );
    assert.equal(status, 0, stderr);
    const report = JSON.parse(stdout);
    assert.deepEqual(report.samples, { fitted: 6, tuned: 2, heldOut: 2, generated: false });
    assert.ok(report.error <= 0.02);
    assert.equal(readFileSync(join(folder, 'small.onnx')).length, report.after.bytes);
  }
});

test('what it writes passes the checker, and runs in native onnxruntime', async () => {
  for (const options of [
    ['-o', 'blocks.onnx', '--external-data'],
    ['-o', 'standard.onnx', '--standard'],
  ]) {
    const { stdout, stderr } = await shrink('tied.onnx', '--size', '0.006', ...options);
    assert.match(stdout, /^Wrote \w+\.onnx.*: 0.00\d+ MB with an error of [\d.]+%/, stderr);
    assert.match(stderr, /means little/);
  }
  const script = `
import numpy, onnx, onnxruntime
run = lambda path: onnxruntime.InferenceSession(path).run(None, {"ids": numpy.arange(100)})
for path in ("blocks.onnx", "standard.onnx"):
    onnx.checker.check_model(path, full_check=True)
    for actual, expected in zip(run(path), run("tied.onnx")):
        print(numpy.linalg.norm(actual - expected) / numpy.linalg.norm(expected))`;
  const errors = (await output(lightPython(), ['-c', script], { cwd: folder })).trim().split('\n').map(Number);
  assert.equal(errors.filter((error) => error > 0.01 && error < 0.12).length, 6, String(errors));
});

test('a refusal says why, and writes nothing', async () => {
  const before = readdirSync(folder);
  for (const [options, message] of [
    [['--size', '0.001', '-o', 'new.onnx'], /does not fit in 0.001 MB: the nearest is/],
    [['--size', '1', '-o', 'model.onnx', '--force'], /never overwritten/],
    [['-o', 'new.onnx'], /give a budget/],
    [['--size', '1', '--samples', 'empty', '-o', 'new.onnx'], /no samples in empty/],
  ]) {
    const { status, stderr } = await shrink('model.onnx', ...options);
    assert.notEqual(status, 0);
    assert.match(stderr, message);
  }
  assert.deepEqual(readdirSync(folder), before);
  assert.ok(readFileSync(join(folder, 'model.onnx')).equals(unevenLayers));
});

test('external data is read beside the original, and never overwritten', async () => {
  const common = ['--samples', 'case', '--tolerance', '2%'];
  await shrink('model.onnx', ...common, '--keep-float', 'loud', '-o', 'split/half.onnx', '--external-data');
  assert.deepEqual(readdirSync(join(folder, 'split')), ['half.onnx', 'half.onnx.data']);
  const { stdout, stderr } = await shrink('split/half.onnx', ...common, '-o', 'whole.onnx', '--json');
  assert.equal(JSON.parse(stdout).weights.find(({ name }) => name === 'loud').bits, 8, stderr);
  const feeds = unevenSamples(1)[0];
  const [[expected], [actual]] = [
    await runOnPeer({ bytes: unevenLayers, feeds }),
    await runOnPeer({ bytes: readFileSync(join(folder, 'whole.onnx')), feeds }),
  ];
  assert.ok(normRatio(actual, expected) < 0.02);
  const refused = await shrink('split/half.onnx', ...common, '-o', 'split/half.onnx.data', '--force');
  assert.match(refused.stderr, /never overwritten/);
});

test('Ctrl-C stops the work, and leaves an older output as it was', async () => {
  const own = scratchFolder({ 'slow.onnx': slowLayer, 'small.onnx': 'older' });
  // The child says when it starts to listen, so that the signal comes during the work.
  const announce = 'data:text/javascript,process.on("newListener", (name) => name === "SIGINT" && console.log(name))';
  const args = [cli, 'shrink', 'slow.onnx', '--size', '1', '-o', 'small.onnx', '--external-data', '--force'];
  const child = spawn(process.execPath, ['--import', announce, ...args], { cwd: own });
  child.stdout.once('data', () => child.kill('SIGINT'));
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'close')]);
  assert.match(stderr, /cancelled; nothing was written/);
  assert.ok(status > 0);
  assert.deepEqual(readdirSync(own), ['slow.onnx', 'small.onnx']);
  assert.equal(readFileSync(join(own, 'small.onnx'), 'utf8'), 'older');
});
