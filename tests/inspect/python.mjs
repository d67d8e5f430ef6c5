import { join } from 'node:path';
import { importSource, output, projectRoot } from '../support/project.mjs';

const { lightPython } = await importSource('tests/models/environments.ts');

/** Runs Python with onnx, onnxruntime and the helpers of the model zoo. */
export function python(args, cwd = join(projectRoot, 'tests/inspect')) {
  const env = { PYTHONPATH: join(projectRoot, 'tests/models'), OPENBLAS_NUM_THREADS: '1' };
  return output(lightPython(), args, { cwd, env });
}
