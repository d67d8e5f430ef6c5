// The step of the build that reorders a wasm file's functions.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import loadWabt from 'wabt';
import { importSource, scratchFolder } from '../support/project.mjs';

const { orderBySimilarity } = await importSource('wasm/toolchain/function-order.ts');
const { functionBodies, reorderFunctions } = await importSource('wasm/toolchain/reorder.ts');

const noise = (seed) => createHash('sha512').update(seed).digest();

test('functions that share bytes become neighbours', () => {
  const bodies = ['a', 'b', 'c', 'b', 'a', 'c'].map((kind, index) => Buffer.concat([noise(kind), noise(`${index}`)]));
  assert.deepEqual(orderBySimilarity(bodies), [0, 4, 1, 3, 2, 5]);
});

test('calls, exports and the table follow the functions that move', async () => {
  const text = `(module
    (import "env" "memory" (memory 1))
    (import "env" "seven" (func $seven (result i32)))
    (table 1 funcref) (elem (i32.const 0) $second)
    (func $first (result i32) (i32.add (i32.const 1000000000) (call $seven)))
    (func $second (result i32) (i32.mul (call $first) (i32.const 2)))
    (func (export "third") (result i32) (i32.add (i32.const 1000000000) (call_indirect (result i32) (i32.const 0)))))`;
  const folder = scratchFolder();
  const [source, target] = ['linked.wasm', 'reordered.wasm'].map((name) => join(folder, name));
  writeFileSync(source, (await loadWabt()).parseWat('', text).toBinary({}).buffer);
  reorderFunctions(source, target);

  const [first, second, third] = functionBodies(readFileSync(source)).map((body) => body.length);
  const reordered = readFileSync(target);
  assert.deepEqual(
    functionBodies(reordered).map((body) => body.length),
    [first, third, second],
  );
  const env = { memory: new WebAssembly.Memory({ initial: 1 }), seven: () => 7 };
  const { instance, module } = await WebAssembly.instantiate(reordered, { env });
  assert.equal(instance.exports.third(), 3_000_000_014 | 0);
  assert.deepEqual(WebAssembly.Module.customSections(module, 'name'), []);
});
