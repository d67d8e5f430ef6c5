// The application that every host runs: the packed package, the digit reader and its model.
import { appFiles, digits, installedApp } from '../package/installed.mjs';
import { importSource } from '../support/project.mjs';

export const tools = await importSource('tests/hosts/tools.ts');

export async function digitApp(files = {}) {
  const reader = appFiles(new URL('../package/apps/', import.meta.url), 'read-digit.js');
  return (await installedApp({ 'digits.onnx': digits, ...reader, ...files })).folder;
}

export const hostFiles = (...names) => appFiles(new URL('apps/', import.meta.url), ...names);
