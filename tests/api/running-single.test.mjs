import { testRunning } from './running.mjs';

testRunning({ maxThreads: 1, simd: 'plain' }, { threaded: false, threads: 1, simd: 'plain', worker: false });
