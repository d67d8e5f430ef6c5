// For operators whose results are too long to work out by hand: onnxruntime-web gives the expected values.
import * as ort from 'onnxruntime-web';
import { model, node, tensor } from './onnx.mjs';

ort.env.wasm.numThreads = 1;
ort.env.logLevel = 'error';

/**
 * Takes the rows of an `operatorTable`. Where a row has neither `outputs` nor `error`, it gets as many outputs as it has
 * `results`, which may also be a list of the places that are named.
 */
export async function answeredByPeer(op, rows) {
  for (const row of rows.filter(({ outputs, error }) => !outputs && !error)) {
    const { results = 1 } = row;
    const places = Array.isArray(results) ? results : [...Array(results).keys()];
    const outputs = Array.from({ length: places.at(-1) + 1 }, (_, index) =>
      places.includes(index) ? `y${index}` : '',
    );
    const names = row.inputs.map((value, index) => (value ? `x${index}` : ''));
    const given = names.map((name, index) => [name, row.inputs[index]]).filter(([name]) => name);
    const subject = node(row.op ?? op, names, outputs, row.attributes);
    const opset = [row.opset].flat().at(-1);
    const versions = subject.domain ? { opsets: { [subject.domain]: opset } } : { opset };
    // The peer cannot infer the type of attention's scores.
    const declared = outputs.filter(Boolean).map((name) => [name, name === 'y3' ? { type: 'float32' } : undefined]);
    const bytes = model({
      ...versions,
      nodes: [subject],
      inputs: Object.fromEntries(given),
      outputs: Object.fromEntries(declared),
    });
    const session = await ort.InferenceSession.create(bytes);
    const found = await session.run(
      Object.fromEntries(given.map(([name, { type, data, dims }]) => [name, new ort.Tensor(type, data, dims)])),
    );
    row.outputs = outputs.map((name) =>
      name ? tensor(found[name].type, found[name].data, [...found[name].dims]) : undefined,
    );
    await session.release();
  }
  return rows;
}

/** The same row in float64, which the peer lacks. */
export function inFloat64(row) {
  const widen = (value) => (value?.type === 'float32' ? tensor('float64', value.data, value.dims) : value);
  return { ...row, name: `${row.name}, in float64`, inputs: row.inputs.map(widen), outputs: row.outputs.map(widen) };
}
