// `npm run test:mutation -- [COUNT] [FIRST_SEED]` sends mutated models through the built package.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { tsImport } from 'tsx/esm/api';

const { onnxPackage } = await tsImport('../../wasm/toolchain/tools.ts', import.meta.url);
const hangMs = 30_000;

/** Resolves to the count of each outcome, and the findings: traps, hangs and errors of another class. */
export async function runMutations(count, firstSeed = 0) {
  const [outcomes, findings] = [{}, []];
  const current = new Int32Array(new SharedArrayBuffer(4));
  const end = firstSeed + count;
  for (let first = firstSeed; first < end; first = current[0] + 1) {
    current[0] = first;
    const workerData = { root: join(onnxPackage(), 'backend/test/data'), first, end, current };
    const worker = new Worker(new URL('mutation-worker.mjs', import.meta.url), { workerData });
    const watchdog = setTimeout(() => {
      findings.push(`seed ${current[0]}: no answer in ${hangMs} ms`);
      void worker.terminate();
    }, hangMs);
    worker.on('message', ({ outcome, finding }) => {
      watchdog.refresh();
      if (finding) findings.push(finding);
      else outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    });
    await new Promise((resolve, reject) => worker.on('exit', resolve).on('error', reject)).finally(() =>
      clearTimeout(watchdog),
    );
  }
  return { outcomes, findings };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { outcomes, findings } = await runMutations(Number(process.argv[2] ?? 100_000), Number(process.argv[3] ?? 0));
  console.log(outcomes);
  for (const finding of findings) console.error(finding);
  console.log(`${findings.length} findings`);
  process.exitCode = findings.length > 0 ? 1 : 0;
}
