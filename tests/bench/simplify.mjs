// Node counts after `simplify` and after onnxslim. Native onnxruntime runs our file beside the original.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeValue, load } from 'onnxlens';
import { simplify } from 'onnxlens/edit';
import { checkNatively } from '../edit/native.mjs';
import { ensureModel } from '../models/ensure.ts';
import { slimPython } from '../models/environments.ts';
import { startTable } from '../models/markdown.mjs';
import { scratchFolder } from '../support/project.mjs';

const MODELS = ['minilm', 'whisper-tiny', 'detector', 'ocr-read', 'silero-vad'];

async function firstSample(folder, inputs) {
  const dataSet = join(folder, 'test_data_set_0');
  const files = readdirSync(dataSet).filter((name) => name.startsWith('input_'));
  const read = async (_, index) => [
    inputs[index].name,
    await decodeValue(readFileSync(join(dataSet, `input_${index}.pb`))),
  ];
  return Object.fromEntries(await Promise.all(files.map(read)));
}

async function sizeAndNodes(path) {
  const model = await load(path);
  model.dispose();
  return `${model.metadata.nodeCount} (${(statSync(path).size / 1e6).toFixed(1)})`;
}

export async function measureSimplify({ models = MODELS }) {
  const printRow = startTable('Nodes (MB)', 'Original', 'simplify', 'onnxslim', 'Our file in onnxruntime');
  const python = (...args) => execFileSync(slimPython(), args, { encoding: 'utf8' });
  for (const name of models) {
    const [folder, scratch] = [ensureModel(name), scratchFolder()];
    const [original, ours, theirs] = [
      join(folder, 'model.onnx'),
      join(scratch, 'ours.onnx'),
      join(scratch, 'theirs.onnx'),
    ];
    const model = await load(original);
    writeFileSync(ours, (await simplify(model, { samples: [await firstSample(folder, model.inputs)] })).bytes);
    model.dispose();
    python('-c', 'import sys, onnxslim; onnxslim.slim(sys.argv[1], sys.argv[2])', original, theirs);
    const { failures, compared } = await checkNatively([[folder, ours]]);
    const verdict = failures[0] ?? (compared === 1 ? 'agrees' : 'the original does not run');
    if (failures.length > 0) process.exitCode = 1;
    printRow(name, ...(await Promise.all([original, ours, theirs].map(sizeAndNodes))), verdict);
  }
}
