import { testRunning } from './running.mjs';

testRunning({ maxThreads: 3 }, { threaded: true, worker: false });
