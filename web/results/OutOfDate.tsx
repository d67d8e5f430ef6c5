import { staleness } from '../state/run.ts';

/** Stands beside whatever shows the last run, and says so when that is not the run of the inputs on screen. */
export function OutOfDate() {
  return staleness.value ? (
    <p class="out-of-date">
      <b>Out of date:</b> {staleness.value}
    </p>
  ) : null;
}
