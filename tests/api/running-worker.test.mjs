import { testRunning } from './running.mjs';

testRunning({ maxThreads: 2, worker: true }, { threaded: true, worker: true });
