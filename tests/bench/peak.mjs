// The most arithmetic that SIMD128 code can do here: independent multiply-adds that never touch memory.
import createWabt from 'wabt';

// Enough to hide the latency, and few enough to stay in x86's 16 registers.
const ACCUMULATORS = 12;
const ROUNDS = 1_000_000;

const STEPS = {
  relaxed: (sum) => `(f32x4.relaxed_madd (local.get $a) (local.get $b) (local.get ${sum}))`,
  plain: (sum) => `(f32x4.add (f32x4.mul (local.get ${sum}) (local.get $a)) (local.get $b))`,
};

function loopText(step) {
  const sums = Array.from({ length: ACCUMULATORS }, (_, index) => `$sum${index}`);
  const each = (text) => sums.map(text).join('\n');
  return `(module (memory 1)
    (func (export "spin") (param $rounds i32) (local $a v128) (local $b v128) ${each((sum) => `(local ${sum} v128)`)}
      (local.set $a (v128.load (i32.const 1024)))
      (local.set $b (v128.load (i32.const 2048)))
      ${each((sum, index) => `(local.set ${sum} (v128.load (i32.const ${16 * index})))`)}
      (loop $again
        ${each((sum) => `(local.set ${sum} ${step(sum)})`)}
        (br_if $again (local.tee $rounds (i32.sub (local.get $rounds) (i32.const 1)))))
      ${each((sum, index) => `(v128.store (i32.const ${16 * index}) (local.get ${sum}))`)}))`;
}

/** In GFLOP/s. `simd` is `plain` or `relaxed`. */
export async function multiplyAddPeak(simd) {
  const { buffer } = (await createWabt())
    .parseWat('peak.wat', loopText(STEPS[simd]), { relaxed_simd: true })
    .toBinary({});
  const { spin } = (await WebAssembly.instantiate(buffer)).instance.exports;
  let best = Infinity;
  for (let attempt = 0; attempt < 100; attempt++) {
    const start = performance.now();
    spin(ROUNDS);
    best = Math.min(best, performance.now() - start);
  }
  return (ROUNDS * ACCUMULATORS * 8) / best / 1e6;
}
