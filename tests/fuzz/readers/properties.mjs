// What every reader promises: an OnnxLensError, or a whole value that all its consumers can use.
import assert from 'node:assert/strict';
import { OnnxLensError } from 'onnxlens';
import * as inspect from 'onnxlens/inspect';

/** Resolves to whether `work` got through. Any failure but a refusal is a finding. */
export async function isAccepted(work) {
  try {
    await work();
    return true;
  } catch (error) {
    if (!(error instanceof OnnxLensError)) throw error;
    return false;
  }
}

const isCount = (value) => Number.isSafeInteger(value) && value >= 0;
const isText = (value) => typeof value === 'string';

async function useTensor(tensor) {
  const { type, dims, data } = tensor;
  assert.ok(inspect.isElementType(type) && dims.every(isCount));
  const count = inspect.elementCount(dims);
  if (type === 'string') assert.ok(Array.isArray(data) && data.length === count && data.every(isText));
  else assert.equal(data.byteLength, Math.ceil((count * Number(/\d+/.exec(type) ?? 8)) / 8));

  assert.equal(inspect.toNumbers(tensor).length, count);
  const { min, max, nan, inf } = await inspect.statisticsOf(tensor);
  if (min !== null)
    assert.equal(
      (await inspect.histogram(tensor, min, max, 8)).reduce((a, b) => a + b),
      count - nan - inf,
    );
  for (const { index } of await inspect.topK(tensor, 3)) {
    assert.ok(inspect.coordinatesOf(index, dims).every(isCount) && isText(inspect.formatElement(tensor, index)));
  }
  await isAccepted(() => inspect.fitToInput({ name: 'x', type, dims: ['batch', 2] }, tensor));
  if (count < 1000 && dims.length <= 64) assert.deepEqual(inspect.readNpy(inspect.writeNpy(tensor)).dims, dims);
}

export async function useValue(value) {
  assert.ok(value === null || Array.isArray(value) || value instanceof Map || inspect.isTensor(value));
  for (const tensor of inspect.tensorsIn(value)) await useTensor(tensor);
  assert.equal((await inspect.compareValues(value, value)).maxError, 0);
}

function useGraph(graph) {
  for (const { inputs, outputs, values } of inspect.graphsIn(graph)) {
    assert.ok([...inputs, ...outputs].every(isText));
    for (const value of values)
      assert.ok(isText(value.id) && isText(value.name ?? '') && isText(inspect.formatType(value)));
  }
  for (const { id, op, domain = '', sources, attributes } of inspect.nodesIn(graph)) {
    assert.ok([id, op, domain, ...sources, ...Object.values(attributes)].every(isText));
  }
}

export async function useTrace(trace) {
  const { modelName, metadata, graphs, ir, steps, firstNaN, inputs, outputs } = trace;
  assert.ok(
    [modelName, metadata.producer, metadata.doc, ...Object.values(metadata.properties), ...Object.values(ir)].every(
      isText,
    ),
  );
  assert.ok([metadata.nodeCount, metadata.weightBytes, ...Object.values(metadata.opsets)].every(Number.isFinite));
  assert.ok(firstNaN === null || steps.includes(firstNaN));
  Object.values(graphs).forEach(useGraph);
  assert.ok([...inspect.iterationCounts(graphs.onnx, steps).values()].every(Number.isFinite));
  for (const step of steps) {
    assert.ok([step.op, ...step.sources, ...step.outputs.map(({ name }) => name)].every(isText));
    const { min, max, mean, nan, inf, zeros } = inspect.stepStatistics(step);
    assert.ok(
      [
        inspect.formatTime(step.ms),
        ...[min, max, mean, nan, inf, zeros].map((figure) => inspect.formatNumber(figure)),
      ].every(isText),
    );
    for (const { name } of step.outputs) {
      if (trace.has(name, step)) await useValue(await trace.value(name, step));
    }
  }
  assert.ok(inspect.timeByOperator(steps).every(({ ms }) => ms >= 0));
  assert.ok(inspect.traceToCsv(steps).endsWith('\r\n') && isText(JSON.stringify(steps)));
  assert.equal(JSON.parse(inspect.traceToChromeJson(steps)).traceEvents.length, steps.length);
  for (const value of [...Object.values(inputs), ...Object.values(outputs)]) await useValue(value);
  await isAccepted(async () => assert.equal((await inspect.compare(trace, trace)).first, null));
}
