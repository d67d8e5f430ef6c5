// `npm run build [-- --quick] [--only BUILD,...] [--page]`. A quick build is plain-single alone, without the page.
import { parseArgs } from 'node:util';
import { allBuilds } from './engines.ts';
import { buildPackage } from './package.ts';
import { runScript, SetupError } from './shell.ts';

function buildNamed(name: string): string {
  const build = allBuilds.find((each) => each.split('-').includes(name) || each === name);
  if (!build) throw new SetupError(`There is no build "${name}". The builds are ${allBuilds.join(', ')}.`);
  return build;
}

await runScript(async () => {
  const { values } = parseArgs({
    options: { quick: { type: 'boolean' }, only: { type: 'string' }, page: { type: 'boolean' } },
  });
  const only = values.only ?? (values.quick ? 'plain' : undefined);
  await buildPackage({
    builds: only?.split(',').map(buildNamed),
    quick: values.quick,
    page: values.page ?? !values.quick,
  });
});
