// Rewrites a linked wasm file with its functions in the order that compresses best. No function's code changes.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { orderBySimilarity } from './function-order.ts';
import { capture, run } from './shell.ts';
import { compilerEnvironment } from './tools.ts';

const headerLength = 8;
const customSection = 0;
const importSection = 2;
const codeSection = 10;
const functionNames = 1;
/** Those that the builds use. With all features on, wasm-opt could choose encodings that older engines lack. */
const features = [
  'bulk-memory',
  'exception-handling',
  'multivalue',
  'mutable-globals',
  'nontrapping-float-to-int',
  'reference-types',
  'relaxed-simd',
  'sign-ext',
  'simd',
  'threads',
];

class Reader {
  constructor(
    private readonly bytes: Buffer,
    public position = 0,
  ) {}

  /** An unsigned LEB128 number. */
  number(): number {
    const byte = this.bytes.readUInt8(this.position++);
    return byte < 128 ? byte : byte - 128 + 128 * this.number();
  }

  /** Bytes that follow their count. */
  sized(): Buffer {
    const length = this.number();
    this.position += length;
    return this.bytes.subarray(this.position - length, this.position);
  }
}

const leb128 = (value: number): number[] => (value < 128 ? [value] : [128 + (value % 128), ...leb128(value >>> 7)]);
const sized = (bytes: number[]) => [...leb128(bytes.length), ...bytes];
const sizedText = (text: string) => sized([...Buffer.from(text)]);

function findSection(wasm: Buffer, id: number): { content: Buffer; end: number } {
  const sections = new Reader(wasm, headerLength);
  while (sections.number() !== id) sections.sized();
  return { content: sections.sized(), end: sections.position };
}

export function functionBodies(wasm: Buffer): Buffer[] {
  const code = new Reader(findSection(wasm, codeSection).content);
  return Array.from({ length: code.number() }, () => code.sized());
}

function countImportedFunctions(wasm: Buffer): number {
  // The file up to its imports is a module too, and one that a Node without relaxed SIMD accepts.
  const start = new WebAssembly.Module(new Uint8Array(wasm.subarray(0, findSection(wasm, importSection).end)));
  return WebAssembly.Module.imports(start).filter(({ kind }) => kind === 'function').length;
}

/** A name section that calls each function by its place in `order`. */
function namesByPlace(order: number[], importedFunctions: number): Buffer {
  const names = order
    .map((index, place) => ({ index, name: `f${String(place).padStart(8, '0')}` }))
    .sort((a, b) => a.index - b.index)
    .flatMap(({ index, name }) => [...leb128(importedFunctions + index), ...sizedText(name)]);
  const content = [...sizedText('name'), functionNames, ...sized([...leb128(order.length), ...names])];
  return Buffer.from([customSection, ...sized(content)]);
}

/** wasm-opt takes no list to order by, but it can sort by name, and it drops the names when it writes. */
export function reorderFunctions(source: string, target: string): void {
  const wasm = readFileSync(source);
  const names = namesByPlace(orderBySimilarity(functionBodies(wasm)), countImportedFunctions(wasm));
  const env = compilerEnvironment();
  const wasmOpt = join(env.EM_BINARYEN_ROOT ?? capture('em-config', ['BINARYEN_ROOT'], { env }).trim(), 'bin/wasm-opt');
  const named = `${target}.named`;
  writeFileSync(named, Buffer.concat([wasm, names]));
  const enabled = features.map((feature) => `--enable-${feature}`);
  run(wasmOpt, [named, '-o', target, '--reorder-functions-by-name', '--mvp-features', ...enabled]);
  rmSync(named);
}
