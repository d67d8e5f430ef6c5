import { f32, i64, tensor } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';
import { positive } from '../support/samples.mjs';

/** By the definition. `spelled` is the same equation with letters for the ellipsis and an explicit output. */
function row(equation, shapes, spelled = equation) {
  const inputs = shapes.map((dims) => positive(...dims));
  const [left, output] = spelled.split('->');
  const terms = left.split(',').map((term) => [...term]);
  const sizes = {};
  terms.forEach((term, i) =>
    term.forEach((label, axis) => (sizes[label] = (sizes[label] ?? 1) === 1 ? shapes[i][axis] : sizes[label])),
  );
  const dims = [...output].map((label) => sizes[label]);
  const sums = Array(dims.reduce((a, b) => a * b, 1)).fill(0);
  const offset = (labels, shape, at) =>
    labels.reduce((sum, label, axis) => sum * shape[axis] + (at[label] % shape[axis]), 0);
  const visit = ([label, ...rest], at) => {
    if (!label)
      sums[offset([...output], dims, at)] += terms.reduce(
        (p, term, i) => p * inputs[i].data[offset(term, shapes[i], at)],
        1,
      );
    for (let index = 0; label && index < sizes[label]; ++index) visit(rest, { ...at, [label]: index });
  };
  visit(Object.keys(sizes), {});
  return {
    name: `${equation} of ${JSON.stringify(shapes)}`,
    opset: 12,
    attributes: { equation },
    inputs,
    outputs: [f32(sums, dims)],
  };
}

const refused = (equation, shapes, error) => ({
  name: `refuses ${equation}`,
  opset: 12,
  attributes: { equation },
  inputs: shapes.map((dims) => positive(...dims)),
  error,
});

operatorTable('Einsum', [
  row('bhqd,bhkd->bhqk', [
    [2, 3, 4, 5],
    [2, 3, 2, 5],
  ]),
  row('bqc,bchw->bqhw', [
    [2, 3, 4],
    [2, 4, 2, 3],
  ]),
  row('abcd,dbe->eca', [
    [2, 3, 4, 2],
    [2, 3, 5],
  ]),
  row('i,j->ij', [[3], [2]]),
  row('ij,ij->ij', [
    [2, 3],
    [1, 3],
  ]),
  row('ij,jk,kl->li', [
    [2, 3],
    [3, 4],
    [4, 2],
  ]),
  row('ij,j,jk->k', [[2, 3], [3], [3, 2]]),
  row('ii->', [[3, 3]]),
  row('ijiki->kij', [[2, 3, 2, 4, 2]]),
  row(',i->i', [[], [3]]),
  row('ij,jk->ik', [
    [2, 0],
    [0, 3],
  ]),
  row(
    'b a, aB',
    [
      [2, 3],
      [3, 4],
    ],
    'ba,aB->Bb',
  ),
  row(
    '...ij,...jk',
    [
      [2, 1, 2, 3],
      [4, 3, 2],
    ],
    'xyij,yjk->xyik',
  ),
  row('i...j,j->...i', [[2, 3, 4, 2], [2]], 'ixyj,j->xyi'),
  row('...i->...', [[3]], 'i->'),
  {
    name: 'int64 stays exact',
    opset: 12,
    attributes: { equation: 'i,i' },
    inputs: [i64([2n ** 53n, 1n]), i64([1, 1])],
    outputs: [tensor('int64', [2n ** 53n + 1n], [])],
  },
  refused('ij->k', [[2, 2]], /no input has it/),
  refused('i..j', [[2, 2]], /malformed at character 2/),
  refused('i,j', [[2]], /has 2 terms, but there are 1 inputs/),
  refused('ijk', [[2, 2]], /must have rank 3/),
  refused('ii', [[2, 3]], /sizes 2 and 3|cannot reshape/),
]);
