// How the page groups nodes and shortens their names.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { importSource } from '../support/project.mjs';

const { scopesOf } = await importSource('web/graph/scopes.ts');
const { nameShortener } = await importSource('web/ui/short-names.ts');

function groupsOf(rows) {
  const nodes = rows.map(([id, inputs, output, metadata]) => ({
    id,
    sources: [id],
    inputs,
    outputs: [output],
    metadata,
  }));
  return scopesOf(nodes, (id) => nodes.find((node) => node.id === id)).map((scope) => scope.join('/'));
}

test("a quantiser's nodes join the group that they feed", () => {
  const groups = groupsOf([
    ['bias_scale', ['w'], 'scale'],
    ['bias_div', ['scale'], 'bias'],
    ['shared_quantize', ['x'], 'q'],
    ['/net/a/Conv', ['q', 'bias'], 'a'],
    ['/net/b/Conv', ['q'], 'b'],
    ['/Add', ['a', 'b'], 'sum'],
    ['/head/Gemm', ['sum'], 'y'],
  ]);
  assert.deepEqual(groups, ['net/a', 'net/a', 'net', 'net/a', 'net/b', '', 'head']);
});

test('a model with few scopes keeps its other nodes outside them', () => {
  assert.deepEqual(
    groupsOf([
      ['one', ['x'], 'a'],
      ['two', ['a'], 'b'],
      ['head/Gemm', ['b'], 'y'],
    ]),
    ['', '', 'head'],
  );
});

test("dynamo's name scopes make groups", () => {
  const scopes = (list) => ({ 'pkg.torch.onnx.name_scopes': list });
  const groups = groupsOf([
    ['node_mean', ['x'], 'a', scopes("['', 'mean']")],
    ['node_gelu', ['a'], 'y', scopes("['', 'blocks', 'blocks.0', 'blocks.0.act', 'gelu']")],
  ]);
  assert.deepEqual(groups, ['', 'blocks/blocks.0/act']);
});

test('short names still differ', () => {
  const names = [0, 1, 2].flatMap((layer) =>
    ['query', 'key'].map((part) => `/encoder/layer.${layer}/attention/self/${part}/MatMul`),
  );
  const shorten = nameShortener(names);
  const short = names.map((name) => shorten(name, (text) => text.length <= 20));
  assert.equal(new Set(short).size, names.length);
  assert.ok(short.every((text) => text.length <= 20));
});
