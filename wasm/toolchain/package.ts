import { mkdirSync, rmSync } from 'node:fs';
import { bundle } from './bundle.ts';
import { allBuilds, buildEngines } from './engines.ts';
import { buildPage } from './page.ts';
import { distRoot } from './paths.ts';
import { announce } from './shell.ts';

export interface PackageOptions {
  builds?: string[];
  /** Links without wasm-opt, keeps names, and leaves out the types and notices. */
  quick?: boolean;
  page?: boolean;
}

/** Makes dist/, which is all that the npm package holds besides its docs. */
export async function buildPackage({ builds = allBuilds, quick = false, page = true }: PackageOptions = {}): Promise<void> {
  const glue = buildEngines(builds, quick, () => {
    rmSync(distRoot, { recursive: true, force: true });
    mkdirSync(distRoot);
  });
  announce('Bundling');
  await bundle(glue, { minify: !quick });
  if (page) await buildPage();
}
