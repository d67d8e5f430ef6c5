// How long a run takes before and after. The two are timed back to back, with no progress to draw in between.
import type { Value } from 'onnxlens';
import type { WrittenModel } from '../files.ts';
import { withWritten, type Opening } from '../programs.ts';
import type { Feeds } from './types.ts';

// The first run also plans, so there are at least two.
const FEWEST_ROUNDS = 2;
const MOST_ROUNDS = 5;
const ENOUGH_MS = 500;
// A browser's clock may tick only once a millisecond, so a round repeats a shorter run for this long.
const SHORTEST_ROUND_MS = 3;

/** The quickest of some rounds, since whatever else the machine does can only add to one. */
export function timeRun(written: WrittenModel, feeds: Feeds, opening: Opening): Promise<number> {
  return withWritten(written, opening, async (program) => {
    let [quickest, spent] = [Infinity, 0];
    for (let round = 0; round < FEWEST_ROUNDS || (round < MOST_ROUNDS && spent < ENOUGH_MS); round++) {
      const start = performance.now();
      let [runs, ms] = [0, 0];
      for (; ms < SHORTEST_ROUND_MS; runs++) {
        await program.run<Value>(feeds, { signal: opening.signal });
        ms = performance.now() - start;
      }
      [quickest, spent] = [Math.min(quickest, ms / runs), spent + ms];
    }
    return quickest;
  });
}
