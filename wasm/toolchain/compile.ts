// `npm run compile -- TARGET...` builds single CMake targets, linked quickly.
import { compile } from './cmake.ts';
import { runScript } from './shell.ts';

await runScript(() => {
  compile(process.argv.slice(2), { quickLink: true });
});
