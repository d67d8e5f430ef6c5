// Loads one engine and one model, runs it and reports. Imports nothing else, since all of its time and memory count.
import { readFileSync } from 'node:fs';
import { deserialize } from 'node:v8';
import { openPeer, ourEngine } from './engines.mjs';

const [side, modelPath, feedsPath, runs, against] = process.argv.slice(2);
const options = { threads: 1, against };
const open = side === 'ours' ? ourEngine(await import('onnxlens'), options) : await openPeer(options);
const feeds = deserialize(readFileSync(feedsPath));
const session = await open(modelPath);
const report = { runMs: [] };
for (let index = 0; index < Number(runs); index++) {
  const start = performance.now();
  await session.run(feeds);
  report.runMs.push(performance.now() - start);
  report.firstResultAt ??= Date.now();
}
report.peakMegabytes = process.resourceUsage().maxRSS / 1024;
process.stdout.write(JSON.stringify(report), () => process.exit());
