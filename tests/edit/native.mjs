import { join } from 'node:path';
import { python } from '../inspect/python.mjs';
import { projectRoot, scratchFolder } from '../support/project.mjs';

/** Takes pairs of a test folder and its edited model. Resolves to `{ failures, compared }`. */
export async function checkNatively(pairs) {
  const list = join(scratchFolder({ 'pairs.json': JSON.stringify(pairs) }), 'pairs.json');
  return JSON.parse(await python([join(projectRoot, 'tests/edit/check_natively.py'), list]));
}
