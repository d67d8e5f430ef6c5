// Small models, each with one thing for the inspector to find.
import { join } from 'node:path';
import { bool, dataType, f32, graph, i64, model, node } from '../support/onnx.mjs';
import { scratchFolder } from '../support/project.mjs';

const floats = (...dims) => ({ type: 'float32', dims });
export const HOSTILE_NAME = '=<img src=x onerror=alert(1)>\u001b[2J';

/** sqrt(x - offset): NaN wherever x is below the offset. */
export function rootModel(offset) {
  return model({
    inputs: { x: floats('batch', 4) },
    outputs: { y: floats('batch', 4) },
    initializers: { offset: f32([offset]) },
    nodes: [
      node('Relu', ['x'], ['positive'], {}, '/first/Relu'),
      node('Sub', ['positive', 'offset'], ['shifted'], {}, '/first/Sub'),
      node('Sqrt', ['shifted'], ['root'], {}, '/second/Sqrt'),
      node('Neg', ['root'], ['y'], {}, HOSTILE_NAME),
    ],
  });
}

/** Adds 1 to x, `count` times. */
export function loopModel(count) {
  const body = graph({
    inputs: { i: i64(0), going: bool(1), before: floats(2) },
    outputs: { still_going: bool(1), after: floats(2) },
    nodes: [node('Identity', ['going'], ['still_going']), node('Add', ['before', 'one'], ['after'], {}, 'increment')],
  });
  return model({
    inputs: { x: floats(2) },
    outputs: { y: floats(2) },
    initializers: { count: i64(count), go: bool(1), one: f32(1) },
    nodes: [node('Loop', ['count', 'go', 'x'], ['y'], { body }, 'loop')],
  });
}

const unsupported = model({
  opsets: { 'com.example': 1 },
  inputs: { x: floats(2) },
  outputs: { y: floats(2) },
  nodes: [node('Relu', ['x'], ['t']), node('com.example:Mystery', ['t'], ['y'], {}, 'odd')],
});

const external = model({
  inputs: { x: floats(2) },
  outputs: { y: floats(2) },
  initializers: {
    w: {
      dims: [2],
      data_type: dataType('float32'),
      data_location: 'EXTERNAL',
      external_data: [{ key: 'location', value: 'weights.bin' }],
    },
  },
  nodes: [node('Add', ['x', 'w'], ['y'])],
});

/** Writes the models into a scratch folder, and returns a function from a name to its path. */
export function writeModels(more = {}) {
  const folder = scratchFolder({
    'sound.onnx': rootModel(0),
    'nan.onnx': rootModel(2),
    'loop.onnx': loopModel(3),
    'endless.onnx': loopModel(2n ** 62n),
    'unsupported.onnx': unsupported,
    'external.onnx': external,
    'weights.bin': Float32Array.of(10, 20),
    'broken.onnx': 'not a model',
    ...more,
  });
  return (name = '') => join(folder, name);
}
