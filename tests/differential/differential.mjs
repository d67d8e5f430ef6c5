import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { load } from 'onnxlens';
import { readValues } from '../models/data-sets.mjs';
import { importSource } from '../support/project.mjs';
import { elementsOf, relativeError } from '../models/values.mjs';

const { run } = await importSource('wasm/toolchain/shell.ts');
const { lightPython } = await importSource('tests/models/environments.ts');

// Shares of an output's largest value, or of the floor where everything cancels. Other types must be exact.
const TOLERANCES = { float16: 1e-2, float32: 2e-4, float64: 1e-6 };
const FLOOR = 0.1;

// Where an operator quantises inside, a rounding may flip: one step of a byte, or this share of a float output.
const FLIPPED_ROUNDING = 2e-2;

function isWithinOneStep(actual, expected) {
  if (!/^u?int8$/.test(expected.type) || actual.type !== expected.type) return false;
  const close = (value, index) => Math.abs(actual.data[index] - value) <= 1;
  return String(actual.dims) === String(expected.dims) && expected.data.every(close);
}

function differences(actual, expected, roundsInside) {
  return Object.entries(expected).flatMap(([name, value]) => {
    if (roundsInside && isWithinOneStep(actual[name], value)) return [];
    const error = relativeError(actual[name], value, FLOOR);
    return error <= (roundsInside ? FLIPPED_ROUNDING : (TOLERANCES[value.type] ?? 0)) ? [] : [{ name, error }];
  });
}

function firstDifference(actual, expected) {
  const [got, wanted] = [actual, expected].map(elementsOf);
  const close = (a, b) =>
    Object.is(a, b) || (expected.type.startsWith('float') && Math.abs(a - b) < TOLERANCES[expected.type]);
  return Math.max(
    0,
    wanted.findIndex((value, index) => !close(got[index], value)),
  );
}

function show(tensor, from) {
  return `${tensor.type}[${tensor.dims}] from ${from}: ${elementsOf(tensor)
    .slice(from, from + 8)
    .join(' ')}`;
}

/** Where the oracles disagree with each other, either answer passes. */
function judge(actual, dataSet) {
  const answers = Object.entries({
    onnxruntime: readValues(dataSet, 'output_'),
    reference: readValues(dataSet, 'reference_'),
  }).filter(([, outputs]) => Object.keys(outputs).length > 0);
  const roundsInside = existsSync(join(dataSet, '../rounds_inside'));
  const faults = answers.map(([, outputs]) => differences(actual, outputs, roundsInside));
  if (faults.some(({ length }) => length === 0)) return;
  const [{ name, error }] = faults[0];
  const from = firstDifference(actual[name], answers[0][1][name]);
  const lines = [['onnxlens', actual], ...answers].map(
    ([who, outputs]) => `\n    ${who}: ${show(outputs[name], from)}`,
  );
  throw new Error(`${name} is off by ${error}${lines.join('')}`);
}

async function check(folder, options) {
  const model = await load(join(folder, 'model.onnx'));
  let program;
  try {
    program = await model.convert(options);
    for (const name of readdirSync(folder).filter((entry) => entry.startsWith('test_data_set_'))) {
      judge(await program.run(readValues(join(folder, name), 'input_')), join(folder, name));
    }
  } finally {
    program?.dispose();
    model.dispose();
  }
}

export function generate(folder, { seed, cases, names = [] }) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  run(lightPython(), ['-m', 'generator', folder, String(seed), String(cases), ...names], {
    cwd: new URL('.', import.meta.url),
    env: {
      ...process.env,
      PYTHONPATH: fileURLToPath(new URL('../models', import.meta.url)),
      OPENBLAS_NUM_THREADS: '1',
    },
  });
}

/** Runs each generated case optimised and unoptimised. Gives their names, their count and a message for each that fails. */
export async function runCases(folder, { threads = 1, names = [] } = {}) {
  const cases = readdirSync(folder)
    .filter((name) => existsSync(join(folder, name, 'model.onnx')))
    .filter((name) => names.length === 0 || names.includes(name.split('-')[0]));
  const failures = [];
  for (const name of cases) {
    for (const optimize of [false, true]) {
      const failure = await check(join(folder, name), { optimize, threads }).catch((error) => error);
      if (!failure) continue;
      failures.push(`${name}, ${optimize ? 'optimised' : 'unoptimised'}: ${failure.message}`);
      break;
    }
  }
  return { cases, count: cases.length, failures };
}
