// Each check takes the package under test, so that it serves both the checkout's build and an installed copy.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDataSet, readDataSets } from './data-sets.mjs';
import { loudnessError, worstOutput } from './values.mjs';

async function withProgram(onnxlens, folder, options, use) {
  const model = await onnxlens.load(join(folder, 'model.onnx'));
  let program;
  try {
    program = await model.convert(options);
    return await use(program);
  } finally {
    program?.dispose();
    model.dispose();
  }
}

/** The output furthest from native onnxruntime's, over all data sets run in turn through one program. */
export function compareOutputs(onnxlens, folder, options = {}) {
  return withProgram(onnxlens, folder, options, async (program) => {
    let worst = { error: -1 };
    for (const [index, { feeds, expected }] of readDataSets(folder).entries()) {
      const { name, error } = worstOutput(await program.run(feeds), expected);
      if (error > worst.error) worst = { name: `${name} in data set ${index}`, error };
    }
    return worst;
  });
}

export function compareLoudness(onnxlens, folder, options = {}) {
  return withProgram(onnxlens, folder, options, async (program) => {
    const { feeds, expected } = readDataSet(folder);
    return loudnessError(await program.run(feeds), expected);
  });
}

/** The result of an ONNX node that is furthest from native onnxruntime's, read from a trace. */
export function compareEveryValue(onnxlens, folder, options = {}) {
  return withProgram(onnxlens, folder, options, async (program) => {
    const { feeds, expected } = readDataSet(folder, 'every_value');
    const trace = await program.trace(feeds);
    const actual = {};
    for (const name of Object.keys(expected)) actual[name] = await trace.value(name);
    trace.dispose();
    return worstOutput(actual, expected);
  });
}

/** The likeliest ImageNet label for the photograph of a cat. */
export function nameThePhotograph(onnxlens, folder, options = {}) {
  return withProgram(onnxlens, folder, options, async (program) => {
    const { data } = (await program.run(readDataSet(folder).feeds)).logits;
    return JSON.parse(readFileSync(join(folder, 'labels.json'), 'utf8'))[data.indexOf(Math.max(...data))];
  });
}
