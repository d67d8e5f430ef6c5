// What the tests of the passes share: a graph is run with and without them.
import assert from 'node:assert/strict';
import { load } from 'onnxlens';

/**
 * Gives the outputs without the passes (`wanted`) and with them (`found`), the operators that they leave before
 * elementwise ones are chained, and the optimised IR.
 * It fails if a rule does, or if a pass leaves a graph that does not verify.
 */
export async function runBothWays(bytes, feeds) {
  const loaded = await load(bytes);
  const [plain, optimised] = [await loaded.convert({ optimize: false }), await loaded.convert()];
  try {
    assert.deepEqual(optimised.warnings, plain.warnings);
    await optimised.passes();
    return {
      wanted: await plain.run(feeds),
      found: await optimised.run(feeds),
      operators: (await optimised.graph({ after: 'fold-constants' })).nodes.map(({ op }) => op),
      ir: await optimised.ir(),
    };
  } finally {
    for (const resource of [plain, optimised, loaded]) resource.dispose();
  }
}
