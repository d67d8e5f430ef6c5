// Runs mutated official cases, and posts whatever is neither a result nor an OnnxLensError.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { configure, decodeValue, load, OnnxLensError } from 'onnxlens';
import { decode, encode } from '../support/onnx.mjs';
import { mutateBytes, mutateCase, randomFrom } from './mutate.mjs';

const { root, first, end, current } = workerData;
const largestSeed = 40_000;

const cases = ['node', 'simple', 'pytorch-converted', 'pytorch-operator']
  .flatMap((suite) =>
    readdirSync(join(root, suite))
      .sort()
      .map((name) => join(root, suite, name)),
  )
  .map((folder) => {
    const data = join(folder, 'test_data_set_0');
    return [
      join(folder, 'model.onnx'),
      ...readdirSync(data)
        .filter((name) => name.startsWith('input'))
        .sort()
        .map((name) => join(data, name)),
    ];
  })
  .filter((files) => files.every((file) => statSync(file).size < largestSeed));

function mutant([modelFile, ...feedFiles], random) {
  const model = decode('ModelProto', readFileSync(modelFile));
  const takesTensors = (model.graph.input ?? []).every((input) => input.type.tensor_type);
  const feeds = takesTensors
    ? feedFiles.map((file, index) => ({
        ...decode('TensorProto', readFileSync(file)),
        name: model.graph.input[index].name,
      }))
    : [];
  const isByteEdit = random.chance(5);
  if (!isByteEdit) mutateCase({ model, feeds }, random);
  const bytes = encode('ModelProto', model);
  return { bytes: isByteEdit ? mutateBytes(bytes, random) : bytes, feeds };
}

async function exercise({ bytes, feeds }, random) {
  const made = [];
  try {
    const keep = (handle) => (made.push(handle), handle);
    const program = keep(await keep(await load(bytes)).convert({ optimize: !random.chance(4) }));
    const values = {};
    for (const feed of feeds) values[feed.name] = await decodeValue(encode('TensorProto', feed));
    // Only a Loop can be endless.
    const options = { signal: AbortSignal.timeout(200) };
    if (random.chance(8)) keep(await program.trace(values, options));
    else await program.run(values, options);
  } finally {
    for (const handle of made) handle.dispose();
  }
}

configure({ maxThreads: 1, limits: { memoryBytes: 32 << 20, foldedBytes: 1 << 20 } });
for (let seed = first; seed < end; seed++) {
  Atomics.store(current, 0, seed);
  const random = randomFrom(seed);
  const files = random.pick(cases);
  try {
    await exercise(mutant(files, random), random);
    parentPort.postMessage({ outcome: 'result' });
  } catch (error) {
    const isClean =
      error instanceof OnnxLensError &&
      !/internal error, please/.test(error.message) &&
      !(error.cause instanceof WebAssembly.RuntimeError);
    parentPort.postMessage(
      isClean ? { outcome: error.code } : { finding: `seed ${seed}, ${files[0]}: ${error.stack}` },
    );
    // A trap leaves the engine in no state to go on.
    if (!isClean) break;
  }
}
