// Files that parse but break ONNX's rules, and unusual ones that keep them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { bool, dataType, f32, graph, i64, model, node, tensorProto } from '../support/onnx.mjs';
import { runModel } from '../support/operator-table.mjs';
import { assertEngineWorks, failsWith } from './models.mjs';

const x = f32([1, 2]);
const run = (fields) => runModel(model({ inputs: { x }, outputs: ['y'], opsets: { own: 1 }, ...fields }), { x });

const negate = node('Neg', ['x'], ['y']);
const weight = (fields) => ({
  nodes: [node('Add', ['x', 'w'], ['y'])],
  initializers: { w: { data_type: dataType('float32'), ...fields } },
});
const sparse = (values, indices, dims) => ({
  nodes: [node('Add', ['x', 'w'], ['y'])],
  sparse_initializer: [{ values: tensorProto('w', values), indices: tensorProto('', indices), dims }],
});
const own = (name, nodes, fields) => ({
  name,
  domain: 'own',
  input: ['x'],
  output: ['y'],
  node: nodes,
  opset_import: [{ domain: '', version: 21 }],
  ...fields,
});
const call = (name, attributes) => node(`own:${name}`, ['x'], ['y'], attributes);
const leaky = node('LeakyRelu', ['x'], ['y'], { alpha: { ref_attr_name: 'slope', type: 'FLOAT' } });
const branches = (nodes) => ({
  then_branch: graph({ nodes, outputs: ['z'] }),
  else_branch: graph({ nodes, outputs: ['z'] }),
});

const invalid = {
  'raw data that is too short': [weight({ dims: [2], raw_data: new Uint8Array(7) }), /"w".*7 bytes.*needs 8/],
  'raw data that is too long': [weight({ dims: [2], raw_data: new Uint8Array(12) }), /"w".*12 bytes.*needs 8/],
  'large data that is too short': [
    weight({ dims: [2000, 2], raw_data: new Uint8Array(8000) }),
    /"w".*8000 bytes.*needs 16000/,
  ],
  'too few listed values': [weight({ dims: [2], float_data: [1] }), /"w".*1 values.*needs 2/],
  'values in the field of another type': [weight({ dims: [2], int64_data: [1, 2] }), /"w".*0 values/],
  'two negative dimensions': [weight({ dims: [-1, -2], float_data: [1, 2] }), /"w".*negative/],
  'no element type': [weight({ data_type: 0, dims: [] }), /"w".*element type/],
  'a sparse index out of range': [sparse(f32([5]), i64([2]), [2]), /"w".*index 2 is outside/],
  'too many sparse indices': [sparse(f32([5]), i64([0, 1]), [2]), /"w".*1 values but 2 indices/],
  'a cycle': [{ nodes: [node('Add', ['x', 't'], ['y'], {}, 'first'), node('Neg', ['y'], ['t'])] }, /cycle.*"first"/],
  'a node that reads itself': [{ nodes: [node('Neg', ['y'], ['y'])] }, /cycle/],
  'a cycle through a subgraph': [
    { nodes: [node('If', ['c'], ['y'], branches([node('Neg', ['y'], ['z'])]))], initializers: { c: bool(1) } },
    /cycle/,
  ],
  'an undefined operand': [{ nodes: [node('Neg', ['ghost'], ['y'])] }, /"ghost" is not defined/],
  'an undefined output': [{ nodes: [] }, /"y" is not defined/],
  'a name that two nodes define': [{ nodes: [negate, node('Abs', ['x'], ['y'])] }, /"y" is defined twice/],
  'a node that redefines an input': [
    { nodes: [node('Constant', [], ['x'], { value: x }), negate] },
    /"x" is defined twice/,
  ],
  'an attribute of another type': [
    { nodes: [node('Softmax', ['x'], ['y'], { axis: 'last' })] },
    /"axis" is .*string.*must be/i,
  ],
  'a flag that is neither 0 nor 1': [
    { nodes: [node('ReduceSum', ['x'], ['y'], { keepdims: 2 })] },
    /"keepdims" is 2, but must be 0 or 1/,
  ],
  'an attribute given twice': [
    {
      nodes: [{ ...node('Softmax', ['x'], ['y']), attribute: [0, -1].map((i) => ({ name: 'axis', type: 'INT', i })) }],
    },
    /"axis" is given twice/,
  ],
  'a missing operand': [{ nodes: [node('Add', ['x'], ['y'])] }, /input 1 is missing/],
  'an operand too many': [{ nodes: [node('Neg', ['x', 'x'], ['y'])] }, /takes no input 1/],
  'an output too many': [{ nodes: [node('Neg', ['x'], ['y', 'z'])] }, /gives no output 1/],
  'a function that calls itself': [{ nodes: [call('F')], functions: [own('F', [call('F')])] }, /"F" is recursive/],
  'functions that call each other': [
    { nodes: [call('F')], functions: [own('F', [call('G')]), own('G', [call('F')])] },
    /"F" is recursive/,
  ],
  'a function defined twice': [
    { nodes: [call('F')], functions: [own('F', [negate]), own('F', [negate])] },
    /"F".*defined twice/,
  ],
  'a reference to an attribute outside a function': [{ nodes: [leaky] }, /"alpha" refers to that of a function/],
  'a SequenceMap whose body gives a sequence': [
    {
      nodes: [
        node('SequenceConstruct', ['x'], ['s']),
        node('SequenceMap', ['s'], ['y'], { body: graph({ inputs: ['item'], outputs: ['s'] }) }),
      ],
    },
    /SequenceMap.*expected a tensor/,
    'invalid-input',
  ],
};

for (const [name, [fields, message, code = 'invalid-model']] of Object.entries(invalid)) {
  test(`${name} is refused`, async () => {
    await failsWith(run(fields), code, message);
    await assertEngineWorks();
  });
}

const valid = {
  'a sparse initializer with flat indices': [sparse(f32([5]), i64([1]), [2]), f32([1, 7])],
  'a sparse initializer with an index for each axis': [
    sparse(
      f32([5, 7]),
      i64([
        [0, 1],
        [1, 0],
      ]),
      [2, 2],
    ),
    f32([
      [1, 7],
      [8, 2],
    ]),
  ],
  'a subgraph that reads a later node': [
    {
      nodes: [node('If', ['c'], ['y'], branches([node('Neg', ['t'], ['z'])])), node('Add', ['x', 'x'], ['t'])],
      initializers: { c: bool(0) },
    },
    f32([-2, -4]),
  ],
  "a function's default attribute": [
    {
      nodes: [node('Neg', ['x'], ['t']), node('own:F', ['t'], ['y'])],
      functions: [own('F', [leaky], { attribute_proto: [{ name: 'slope', type: 'FLOAT', f: 3 }] })],
    },
    f32([-3, -6]),
  ],
};

for (const [name, [fields, expected]] of Object.entries(valid)) {
  test(`${name} runs`, async () => assert.deepEqual(await run(fields), [expected]));
}
