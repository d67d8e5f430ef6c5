// gzip finds repeats only within 32 KB, so a wasm file is about 5% smaller when similar functions lie together.

/** The length of the runs of bytes by which functions are compared. */
const runLength = 5;
/** A run that more functions hold than this is always within reach, so it says nothing about the order. */
const mostHolders = 300;
/** The pull of a placed function halves with each so many bytes after it. */
const halfLife = 20_000;
/** Scores are divided by this power of a function's size. Under 1, large functions are not all left to the end. */
const sizeExponent = 0.8;

interface Run {
  /** The functions that hold this run. */
  holders: number[];
  /** The pull of the last placed function that holds it. */
  pull: number;
}

/** The distinct runs of each function. */
function runsOf(bodies: Buffer[]): Run[][] {
  const known = new Map<string, Run>();
  return bodies.map((body, index) => {
    const text = body.toString('latin1');
    const runs: Run[] = [];
    for (let start = 0; start + runLength <= text.length; start++) {
      const key = text.slice(start, start + runLength);
      let run = known.get(key);
      if (!run) known.set(key, (run = { holders: [], pull: 0 }));
      if (run.holders.at(-1) === index) continue;
      run.holders.push(index);
      runs.push(run);
    }
    return runs;
  });
}

/** The indices of `bodies`, in an order where each shares the most rare runs of bytes with those just before it. */
export function orderBySimilarity(bodies: Buffer[]): number[] {
  const runs = runsOf(bodies);
  const weights = bodies.map((body) => (body.length + 8) ** -sizeExponent);
  const scores = new Float64Array(bodies.length);
  const order: number[] = [];
  // Letting each new pull grow is the same as letting all the older ones fade.
  let pull = 1;
  while (order.length < bodies.length) {
    let best = 0;
    for (let index = 1; index < scores.length; index++) if (scores[index] > scores[best]) best = index;
    order.push(best);
    scores[best] = -Infinity;
    pull *= 2 ** (bodies[best].length / halfLife);
    for (const run of runs[best]) {
      if (run.holders.length > mostHolders) continue;
      const gain = (pull - run.pull) / Math.sqrt(run.holders.length);
      run.pull = pull;
      for (const holder of run.holders) scores[holder] += gain * weights[holder];
    }
  }
  return order;
}
