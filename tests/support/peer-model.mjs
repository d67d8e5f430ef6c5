// Runs one model here and on onnxruntime-web, for tests of what the two make of the same file.
import { load } from 'onnxlens';
import * as ort from 'onnxruntime-web';
import { model, node, tensor } from './onnx.mjs';

ort.env.wasm.numThreads = 1;
ort.env.logLevel = 'error';

/** A model of one node named "subject". Operands after the first `fed` are stored; the fed ones have unknown sizes. */
export function oneNode(op, operands, attributes, { fed = 1, results = 1, ...fields } = {}) {
  const names = operands.map((value, index) => (value ? `x${index}` : ''));
  const given = names.map((name, index) => [name, operands[index]]).filter(([name]) => name);
  const outputs = Array.from({ length: results }, (_, index) => `y${index}`);
  const declared = ([name, { type, dims }]) => [name, { type, dims: dims.map((_, axis) => `${name}_${axis}`) }];
  return {
    bytes: model({
      nodes: [node(op, names, outputs, attributes, 'subject')],
      inputs: Object.fromEntries(given.slice(0, fed).map(declared)),
      initializers: Object.fromEntries(given.slice(fed)),
      outputs,
      ...fields,
    }),
    feeds: Object.fromEntries(given.slice(0, fed)),
  };
}

/** The outputs in order. */
export async function runOnPeer({ bytes, feeds }, runtime = ort) {
  const session = await runtime.InferenceSession.create(bytes, { logSeverityLevel: 3 });
  const found = await session.run(
    Object.fromEntries(
      Object.entries(feeds).map(([name, { type, data, dims }]) => [name, new runtime.Tensor(type, data, dims)]),
    ),
  );
  const outputs = session.outputNames.map((name) => tensor(found[name].type, found[name].data, [...found[name].dims]));
  await session.release();
  return outputs;
}

/** The outputs in order, and the warnings that speak of onnxruntime, as they are after the run and as they were before. */
export async function runHere({ bytes, feeds }, options) {
  const loaded = await load(bytes);
  const program = await loaded.convert(options).finally(() => loaded.dispose());
  try {
    const relevant = () => program.warnings.filter((warning) => warning.includes('onnxruntime'));
    const atConvert = relevant();
    const outputs = await program.run(feeds);
    return { outputs: program.outputs.map(({ name }) => outputs[name]), warnings: relevant(), atConvert };
  } finally {
    program.dispose();
  }
}
