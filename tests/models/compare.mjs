// Compares whole models with native onnxruntime, through the packed package installed outside the checkout.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Option, program as command } from 'commander';
import { projectRoot } from '../../wasm/toolchain/paths.ts';
import { catalogue, toleranceOf } from './catalogue.ts';
import { compareEveryValue, compareLoudness, compareOutputs, nameThePhotograph } from './checks.mjs';
import { ensureModel } from './ensure.ts';
import { startTable } from './markdown.mjs';

function importInstalledPackage() {
  const folder = mkdtempSync(join(tmpdir(), 'onnxlens-models-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const npm = (...args) =>
    execFileSync('npm', [...args, '--ignore-scripts', '--silent'], { cwd: folder, encoding: 'utf8' });
  writeFileSync(join(folder, 'package.json'), '{}');
  writeFileSync(join(folder, 'entry.mjs'), "export * from 'onnxlens';");
  npm('install', '--no-audit', '--no-fund', `./${npm('pack', projectRoot).trim()}`);
  return import(pathToFileURL(join(folder, 'entry.mjs')));
}

command
  .name('npm run test:models --')
  .argument('[names...]', `models; all by default: ${Object.keys(catalogue).join(', ')}`)
  .addOption(new Option('--simd <kind>', 'the kind of SIMD').choices(['plain', 'relaxed', 'wide']))
  .option('--threads <count>', 'more than one picks a threaded build', Number, 1)
  .option('--no-optimize', 'run the graph as imported')
  .option('--checkout', 'use dist/ as it is, without packing and installing it')
  .parse();
const { simd, threads, optimize, checkout } = command.opts();
const onnxlens = await (checkout ? import('onnxlens') : importInstalledPackage());
onnxlens.configure({ simd, maxThreads: threads });
const options = { threads, optimize };
const printRow = startTable('Model', 'Largest error', 'Allowed', 'Result');

async function report(label, tolerance, check) {
  const { name, error } = await check.catch((failure) => ({ name: failure.message, error: NaN }));
  const passed = error <= tolerance;
  printRow(label, error.toExponential(1), tolerance, passed ? 'agrees' : `FAILS: ${name}`);
  if (!passed) process.exitCode = 1;
}

for (const name of command.args.length > 0 ? command.args : Object.keys(catalogue)) {
  const folder = ensureModel(name);
  if (catalogue[name].chaoticSound)
    await report(`${name}, length and loudness`, toleranceOf(name), compareLoudness(onnxlens, folder, options));
  else await report(name, toleranceOf(name), compareOutputs(onnxlens, folder, options));
  if (existsSync(join(folder, 'every_value'))) {
    await report(`${name}, every traced value`, toleranceOf(name), compareEveryValue(onnxlens, folder, options));
  }
  if (existsSync(join(folder, 'labels.json'))) {
    const label = await nameThePhotograph(onnxlens, folder, options).catch((failure) => failure.message);
    printRow(`${name}, a photograph of a cat`, '', '', label);
    if (!/\bcat\b/.test(label)) process.exitCode = 1;
  }
}
