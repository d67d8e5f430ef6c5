import { mkdirSync, rmSync } from 'node:fs';
import { bundle, entries, nodeEntries, nodeOnlyEntries } from './bundle.ts';
import { allBuilds, buildEngines } from './engines.ts';
import { writeNotices } from './notices.ts';
import { buildPage } from './page.ts';
import { distRoot } from './paths.ts';
import { readerEntries } from './readers.ts';
import { announce } from './shell.ts';

export interface PackageOptions {
  builds?: string[];
  /** Links without wasm-opt, keeps names, and leaves out the types and notices. */
  quick?: boolean;
  page?: boolean;
}

/** Makes dist/, which is all that the npm package holds besides its docs. */
export async function buildPackage({
  builds = allBuilds,
  quick = false,
  page = true,
}: PackageOptions = {}): Promise<void> {
  const glue = buildEngines(builds, quick, () => {
    rmSync(distRoot, { recursive: true, force: true });
    mkdirSync(distRoot);
  });
  announce('Bundling');
  const bundles = await bundle(glue, { minify: !quick });
  if (page) bundles.push(await buildPage());
  if (quick) return;
  // Loading TypeScript takes a second, which a quick build is spared.
  (await import('./declarations.ts')).writeDeclarations([
    ...Object.values({ ...entries, ...nodeEntries, ...readerEntries }),
    nodeOnlyEntries.esbuild,
  ]);
  writeNotices(bundles);
}
