// Usage: npm run models -- [NAME...]. Gets those models, or all of them, and prints their folders.
import { runScript } from '../../wasm/toolchain/shell.ts';
import { catalogue } from './catalogue.ts';
import { ensureModel } from './ensure.ts';

await runScript(() => {
  const names = process.argv.slice(2);
  for (const name of names.length > 0 ? names : Object.keys(catalogue)) console.log(ensureModel(name));
});
