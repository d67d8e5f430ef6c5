import { join } from 'node:path';
import { test } from 'node:test';
import { linkModules } from '../package/installed.mjs';
import { output } from '../support/project.mjs';
import { digitApp, tools } from './app.mjs';

const running = `
  test('a model runs', async () => {
    const session = await ort.InferenceSession.create('digits.onnx');
    const { probabilities } = await session.run({ image: new ort.Tensor(new Float32Array(784), [1, 1, 28, 28]) });
    expect(probabilities.data).toBeInstanceOf(Float32Array);
    expect(probabilities.data.reduce((sum, each) => sum + each)).toBeCloseTo(1);
    const text = onnxlens.tensor(['naïve']);
    expect(await onnxlens.decodeValue(await onnxlens.encodeValue(text))).toEqual(text);
    await expect(onnxlens.load('missing.onnx')).rejects.toThrow(/no such file/);
  });`;
const imports = "import * as onnxlens from 'onnxlens'; import * as ort from 'onnxlens/ort'; import 'onnxlens/inspect';";
const folder = await digitApp({
  'require.test.cjs': `const [onnxlens, ort] = ['', '/ort', '/inspect'].map((entry) => require('onnxlens' + entry));
    jest.useFakeTimers(); ${running}`,
  'import.test.mjs': `${imports} ${running}`,
  'import-only.test.mjs': `${imports} test('tensors can be made', () => expect(new ort.Tensor([true]).size).toBe(1));`,
});
const modules = tools.jestModules();
linkModules(folder, modules, ['jest-environment-jsdom']);

function jest(file, config) {
  const whole = { rootDir: folder, transform: {}, watchman: false, testMatch: [`**/${file}`], ...config };
  const args = [
    '--experimental-vm-modules',
    join(modules, 'jest/bin/jest.js'),
    '--no-cache',
    '--config',
    JSON.stringify(whole),
  ];
  return output(process.execPath, args, { cwd: folder, timeout: 120_000 });
}

for (const testEnvironment of ['node', 'jsdom'])
  test(`Jest requires it and runs a model in ${testEnvironment}`, () => jest('require.test.cjs', { testEnvironment }));

test('Jest imports it and runs a model in node', () => jest('import.test.mjs', { testEnvironment: 'node' }));

test("Jest imports the browser's build in jsdom", () => jest('import-only.test.mjs', { testEnvironment: 'jsdom' }));

test("Jest imports it and runs a model in jsdom with Node's export condition", () =>
  jest('import.test.mjs', { testEnvironment: 'jsdom', testEnvironmentOptions: { customExportConditions: ['node'] } }));
