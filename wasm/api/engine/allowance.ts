import { OnnxLensError } from '../errors.ts';
import { textOf } from './bindings.ts';

/** V8's longest string. */
const longestText = 2 ** 29 - 24;
/** Well inside the heap that holds strings, arrays and maps. When that is full, the process ends. */
const mostHeapBytes = 2 ** 30;

export function readText(view: Uint8Array): string {
  if (view.length > longestText)
    throw new OnnxLensError('limit', `a text of ${String(view.length)} bytes is too long for JavaScript`);
  return textOf(view);
}

/** What one call may copy out of the engine. Values share their memory there, so a small model can make results of any size. */
export class Allowance {
  #heapBytes = mostHeapBytes;
  #arrayBytes: number;

  constructor(memoryBytes: number) {
    this.#arrayBytes = memoryBytes;
  }

  spendOnArray(bytes: number): void {
    if ((this.#arrayBytes -= bytes) < 0)
      throw new OnnxLensError('limit', 'copies of the results would pass limits.memoryBytes');
  }

  /** For strings, the items of a sequence or the entries of a map. */
  spendOnItems(count: number, bytesEach = 64): void {
    if ((this.#heapBytes -= count * bytesEach) < 0) {
      throw new OnnxLensError(
        'limit',
        'the strings, sequences and maps of the results would take more than 1 GiB in JavaScript',
      );
    }
  }
}
