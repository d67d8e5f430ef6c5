import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ts from 'typescript';
import { distRoot, projectRoot } from './paths.ts';

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Written twice, since TypeScript takes the module kind of a declaration from the package.json above it. */
export function writeDeclarations(entries: string[]): void {
  const { config } = ts.readConfigFile(join(projectRoot, 'tsconfig.json'), (path) => ts.sys.readFile(path)) as {
    config: object;
  };
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, projectRoot);
  const program = ts.createProgram(entries, {
    ...options,
    noEmit: false,
    noCheck: true,
    declaration: true,
    emitDeclarationOnly: true,
  });
  program.emit(undefined, (path, text) => {
    const name = relative(join(projectRoot, 'wasm/api'), path);
    for (const kind of ['esm', 'cjs'])
      write(join(distRoot, 'types', kind, name), text.replaceAll(/\.ts(['"])/g, '.js$1'));
  });
  write(join(distRoot, 'types/cjs/package.json'), '{ "type": "commonjs" }\n');
}
