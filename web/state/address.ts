// Opens what `?model=` names: a model, a saved trace or a ZIP archive.
import { OnnxLensError } from 'onnxlens';
import { baseName, extensionOf, identifyFile, TRACE_EXTENSION } from 'onnxlens/inspect';
import { companionsAt } from './companions.ts';
import { takeFiles } from './files.ts';
import { openModel } from './open.ts';
import { downloadProgress, explain, type Task } from './tasks.ts';

const SNIFFED_BYTES = 1024;
const UNREACHABLE =
  'Either the server cannot be reached, or it does not let other sites read the file: it must send the CORS header ' +
  'Access-Control-Allow-Origin, also after a redirect. You can download the file and drop it here instead.';

function nameAt({ pathname }: URL): string {
  return baseName(pathname).replace(
    /(%[\da-f]{2})+/gi,
    (escaped) => new URLSearchParams(`_=${escaped}`).get('_') ?? '',
  );
}

/** Undefined, after only its first bytes, if it is neither a saved trace nor an archive. */
async function fetchArchive(url: URL, path: string, task: Task): Promise<Blob | undefined> {
  const response = await fetch(url, { signal: task.signal }).catch((cause: unknown) => {
    throw new OnnxLensError('io', `${path} could not be fetched`, { cause });
  });
  if (!response.ok) throw new Error(`${path} could not be fetched: HTTP ${String(response.status)}`);
  const show = downloadProgress(task, `Opening ${path}`);
  const total = Number(response.headers.get('content-length')) || null;
  const reader = (response.body ?? new Blob().stream()).getReader();
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let loaded = 0;
  const readUpTo = async (size: number) => {
    while (loaded < size) {
      const { done, value } = await reader.read();
      if (done) break;
      chunks.push(value);
      loaded += value.length;
      show({ loaded, total });
    }
    return new Blob(chunks);
  };
  const { kind, what } = await identifyFile({ path, blob: await readUpTo(SNIFFED_BYTES) });
  if (kind === 'trace' || kind === 'zip') return readUpTo(Infinity);
  await reader.cancel();
  if (kind === 'model' || kind === 'unknown') return undefined;
  throw new Error(`${path} is ${what}, not an ONNX model.`);
}

/** The name says only what to try first. A model is left to `load`, which finds its external data. */
async function openByContent(url: URL, task: Task): Promise<void> {
  const name = nameAt(url);
  const openArchive = async () => {
    const blob = await fetchArchive(url, name, task);
    if (blob) await takeFiles([{ path: name, blob }], task);
    return blob !== undefined;
  };
  if (['.zip', TRACE_EXTENSION].includes(extensionOf(name)) && (await openArchive())) return;
  await openModel({ name, source: url, companions: companionsAt(url) }, task).catch(async (error: unknown) => {
    const isUnreadable = error instanceof OnnxLensError && error.code === 'invalid-model' && error.role === 'model';
    if (!isUnreadable || !(await openArchive())) throw error;
  });
}

export async function openAddress(address: string, task: Task): Promise<void> {
  await openByContent(new URL(address, location.href), task).catch((error: unknown) => {
    // A browser keeps the reason from the page, and gives a TypeError for both.
    if (!(error instanceof OnnxLensError && error.code === 'io' && error.cause instanceof TypeError)) throw error;
    throw new Error(`${explain(error).replace(/\.$/, '')}. ${UNREACHABLE}`, { cause: error });
  });
}
