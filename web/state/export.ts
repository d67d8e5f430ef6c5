import {
  cutNodes,
  DEFAULT_TENSOR_BUDGET,
  formatBytes,
  formatCount,
  saveTrace,
  TRACE_EXTENSION,
  traceToChromeJson,
  traceToCsv,
  zipFolder,
} from 'onnxlens/inspect';
import { dialect, opened } from './model.ts';
import { results } from './results.ts';
import { selectedSources } from './selection.ts';
import { message, startTask } from './tasks.ts';

export function download(name: string, contents: Blob | Uint8Array | string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([contents as BlobPart]));
  link.download = name;
  link.click();
  // The browser may still be reading it when click() returns.
  setTimeout(() => {
    URL.revokeObjectURL(link.href);
  }, 60_000);
}

export function stem(): string {
  return opened.value?.name.replace(/\.(onnx|ort)$/i, '') ?? 'model';
}

export function exportCsv(): void {
  download(`${stem()}.csv`, traceToCsv(results.value?.trace.steps ?? []));
}

export function exportChromeTrace(): void {
  download(`${stem()}.trace.json`, traceToChromeJson(results.value?.trace.steps ?? []));
}

export function exportTrace(): void {
  startTask('Saving', async ({ signal, stage }) => {
    const [source, run] = [opened.value, results.value];
    if (!source?.model || run?.isSaved !== false) return;
    const traced = { ...run, modelName: source.name, model: source.model };
    const { blob, omitted } = await saveTrace(traced, { signal, onProgress: stage('Saving') });
    download(stem() + TRACE_EXTENSION, blob);
    if (omitted === 0) return;
    const text = `The file has every step and statistic, but leaves out ${formatCount(omitted, 'tensor')}: it keeps ${formatBytes(DEFAULT_TENSOR_BUDGET)} of them, and only the early iterations of a Loop.`;
    message.value = { kind: 'note', text };
  });
}

export function exportSelection(): void {
  const ids = selectedSources();
  startTask('Cutting out', async () => {
    if (!opened.value?.model || !results.value) return;
    const name = `${stem()}-cut`;
    download(
      `${name}.zip`,
      zipFolder(name, await cutNodes(opened.value.model, results.value.trace, ids, { dialect: dialect.value })),
    );
  });
}
