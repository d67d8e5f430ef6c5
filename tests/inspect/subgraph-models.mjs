// Models whose subgraphs use one name for different values.
import { bool, f32, graph, i64, model, node } from '../support/onnx.mjs';

const scalar = (type) => ({ type, dims: [] });
const constant = (name, value, id) => node('Constant', [], [name], { value }, id);

function loop(id, turns, from, to, nodes, initializers) {
  const inputs = { i: scalar('int64'), go: scalar('bool'), carried: scalar('float32') };
  const body = graph({ nodes, inputs, initializers, outputs: ['go', 'next'] });
  return node('Loop', [turns, '', from], [to], { body }, id);
}

/** `first` adds its k = 1 three times, then `second` multiplies by its k = 10 twice. */
export const twoLoops = model({
  nodes: [
    loop('first', 'three', 'x', 'between', [node('Add', ['carried', 'k'], ['next'], {}, 'add')], { k: f32(1) }),
    loop('second', 'two', 'between', 'y', [
      constant('k', f32(10), 'ten'),
      node('Mul', ['carried', 'k'], ['product'], {}, 'multiply'),
      node('Identity', ['product'], ['next'], {}, 'pass'),
    ]),
  ],
  inputs: { x: scalar('float32') },
  initializers: { three: i64(3), two: i64(2) },
  outputs: ['y'],
});

/** Each branch scales by its own k into its own t, in a node named `scale`. The main graph has a `shadowed` too. */
export function twoBranches(condition) {
  const branch = (k) =>
    graph({
      nodes: [node('Mul', ['x', 'k'], ['t'], {}, 'scale'), node('Neg', ['t'], ['shadowed'])],
      initializers: { k: f32(k) },
      outputs: ['shadowed'],
    });
  return model({
    nodes: [
      node('If', ['which'], ['chosen'], { else_branch: branch(100), then_branch: branch(2) }, 'choose'),
      node('Abs', ['chosen'], ['shadowed']),
      node('Add', ['shadowed', 'x'], ['y']),
    ],
    inputs: condition ? { x: scalar('float32') } : { x: scalar('float32'), which: scalar('bool') },
    initializers: condition ? { which: bool(1) } : {},
    outputs: ['y'],
  });
}

/** The inner Loop adds the outer one's `doubled` twice in each of two turns. */
export const nestedLoops = model({
  nodes: [
    loop('outer', 'two', 'x', 'y', [
      node('Add', ['carried', 'carried'], ['doubled']),
      loop('inner', 'two', 'carried', 'next', [node('Add', ['carried', 'doubled'], ['next'], {}, 'add')]),
    ]),
  ],
  inputs: { x: scalar('float32') },
  initializers: { two: i64(2) },
  outputs: ['y'],
});
