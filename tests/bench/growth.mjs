// Models that repeat one need many times: the cost must be that of the need, not of the repeats.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ensureModel } from '../models/ensure.ts';
import { startTable } from '../models/markdown.mjs';

const script = fileURLToPath(new URL('growth-case.mjs', import.meta.url));

export function measureGrowth() {
  const resnet = join(ensureModel('resnet50'), 'model.onnx');
  const printRow = startTable('Repeated needs, each in a new process', 'Result');
  for (const name of JSON.parse(execFileSync(process.execPath, [script])))
    printRow(name, String(execFileSync(process.execPath, [script, name, resnet])).trim());
}
