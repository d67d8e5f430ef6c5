// How long after its signal an endless Loop has stopped: until the run has failed and the next one has its result.
import { configure } from 'onnxlens';
import { countingLoop, endlessFeeds, programOf } from '../api/models.mjs';
import { i64 } from '../support/onnx.mjs';

const RUNS = 50;

configure({ worker: process.argv[2] === 'worker' });
const program = await programOf(countingLoop);
const delays = [];
for (let run = 0; run < RUNS; run++) {
  // The signal is due at that time, however late a busy thread fires its timer.
  const wait = 30 + run;
  const due = performance.now() + wait;
  await program.run(endlessFeeds, { signal: AbortSignal.timeout(wait) }).catch(() => undefined);
  await program.run({ ...endlessFeeds, count: i64(1) });
  delays.push(performance.now() - due);
}
console.log(JSON.stringify(delays));
