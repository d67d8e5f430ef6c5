// Times the two engines turn about on one model. Runs in Node and in a browser.
import { loudnessError, worstOutput } from '../models/values.mjs';
import { cachedTokens, decoder, promptFeeds } from './decoder.mjs';
import { summarize } from './statistics.mjs';

// A brief race is for a graph of a few operators, whose few functions are soon optimised.
const SETTLED_MS = { full: 500, brief: 60 };
const LONGEST_WARM_UP_MS = 2000;
// After a garbage collection, both engines' fresh result arrays fault in their pages for some 30 MB. Brief turns are
// far shorter than that, so it falls on both sides of a pair alike.
const SHORTEST_TURN_MS = { full: 20, brief: 1 };
const FEWEST_PAIRS = 5;
// Pool threads spin for a while after a run, which would slow the other engine's turn.
const SPIN_DOWN_MS = 40;
const TOKENS_A_TURN = 4;
const DECODING_PAIRS = 15;
// A long context is read in pieces, since the logits of 2,000 tokens take 400 MB.
const LONGEST_PIECE = 128;

async function millisecondsEach(step, count) {
  const start = performance.now();
  for (let index = 0; index < count; index++) await step();
  return (performance.now() - start) / count;
}

/** Runs until it has stopped getting faster, since V8 optimises wasm in the background. Gives the best time. */
async function warmUp(step, pace) {
  const start = performance.now();
  let [best, improvedAt] = [Infinity, start];
  while (performance.now() < Math.min(improvedAt + SETTLED_MS[pace], start + LONGEST_WARM_UP_MS)) {
    const ms = await millisecondsEach(step, 1);
    if (ms < 0.95 * best) [best, improvedAt] = [ms, performance.now()];
  }
  return best;
}

async function alternate(steps, count, threads, finished) {
  const pairs = [];
  while (!finished(pairs.length)) {
    const pair = {};
    for (const side of pairs.length % 2 ? ['ours', 'peer'] : ['peer', 'ours']) {
      if (threads > 1) await new Promise((resolve) => setTimeout(resolve, SPIN_DOWN_MS));
      pair[side] = await millisecondsEach(steps[side], count);
    }
    pairs.push(pair);
  }
  return summarize(pairs);
}

async function raceSameFeeds(sessions, feeds, { threads, seconds, runs, isBrief }) {
  const pace = isBrief ? 'brief' : 'full';
  const steps = { ours: () => sessions.ours.run(feeds), peer: () => sessions.peer.run(feeds) };
  await warmUp(steps.peer, pace);
  const count = Math.ceil(SHORTEST_TURN_MS[pace] / Math.max(await warmUp(steps.ours, pace), 0.01));
  const end = performance.now() + seconds * 1000;
  return alternate(steps, count, threads, (done) =>
    runs ? done >= runs : done >= FEWEST_PAIRS && performance.now() > end,
  );
}

async function raceDecoding(sessions, feeds, { threads, runs, tolerance, past = 0 }) {
  const steps = { ours: decoder(sessions.ours, feeds), peer: decoder(sessions.peer, feeds) };
  for (const step of Object.values(steps)) {
    for (let left = past - cachedTokens(feeds); left > 0; left -= LONGEST_PIECE)
      await step(Math.min(left, LONGEST_PIECE));
    await millisecondsEach(step, TOKENS_A_TURN);
  }
  const result = await alternate(steps, TOKENS_A_TURN, threads, (done) => done >= (runs ?? DECODING_PAIRS));
  const { error } = worstOutput(await steps.ours(), await steps.peer());
  // Either engine may be a whole tolerance away from the truth.
  if (error > 2 * tolerance) throw new Error(`the last token's logits differ from the peer's by ${error}`);
  return result;
}

async function racePrompt(sessions, recorded, job) {
  const feeds = promptFeeds(recorded, job.prompt);
  const [ours, peer] = [await sessions.ours.run(feeds), await sessions.peer.run(feeds)].map(
    ({ logits }) => logits.data,
  );
  // With 8-bit activations, a few of millions of logits are far from the exact ones in any engine. The norm counts all.
  const norm = (numbers) => Math.sqrt(numbers.reduce((sum, number) => sum + number * number, 0));
  const error = norm(peer.map((logit, index) => logit - ours[index])) / norm(peer);
  if (!(error <= job.tolerance)) throw new Error(`the logits differ from the peer's by ${error} of their norm`);
  return raceSameFeeds(sessions, feeds, job);
}

/** Milliseconds a run for each engine and their ratio, or `failure` if there is nothing fair to time. */
export async function race(engines, model, { feeds, expected }, job) {
  const sessions = {};
  try {
    const errors = {};
    for (const side of ['ours', 'peer']) {
      sessions[side] = await engines[side](model);
      errors[side] = (job.chaoticSound ? loudnessError : worstOutput)(await sessions[side].run(feeds), expected);
    }
    if (errors.ours.error > job.tolerance) throw new Error(`${errors.ours.name} is off by ${errors.ours.error}`);
    const timing = await (job.decode ? raceDecoding : job.prompt ? racePrompt : raceSameFeeds)(sessions, feeds, job);
    return { ...timing, peerAgrees: errors.peer.error <= job.tolerance };
  } catch (error) {
    return { failure: error.message ?? String(error) };
  } finally {
    for (const session of Object.values(sessions)) await session.close();
  }
}
