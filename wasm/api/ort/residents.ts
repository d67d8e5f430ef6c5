// Outputs that stay inside the engine until someone reads them. Callers of onnxruntime do not dispose of tensors, so
// these are freed by garbage collection, which knows nothing of wasm memory.
import { host } from '#host';
import { elementBits, elementCount } from '../elements.ts';
import { registryThatCalls } from '../finalization.ts';
import type { Kept } from '../kept.ts';
import type { ElementType, TensorData } from '../types.ts';

/** Past this the oldest are copied out, however slow the collector is. */
const mostBytes = 256 << 20;
/** Finalizers run only between turns of the event loop, and a loop of short runs would never give them one. */
const bytesPerTurn = 8 << 20;

/** At this size an allocator maps fresh pages, where for a smaller buffer it would spend time clearing old ones. */
const ballastBytes = 32 << 20;

/** Never touched. Its size makes the collector run as often as if the residents' data were here. */
const ballast: ArrayBuffer[] = [];
const residents = new Set<Resident>();
const abandoned = /* @__PURE__ */ registryThatCalls<Resident>((resident) => {
  resident.free();
});
let residentBytes = 0;
let bytesSinceTurn = 0;

export function byteSize({ type, dims }: { type: string; dims: readonly number[] }): number {
  return Math.ceil((elementCount(dims) * elementBits(type as ElementType)) / 8);
}

export class Resident {
  /** The value inside the engine, or its data once it has been copied out. */
  #place: Kept | TensorData | undefined;
  readonly #bytes: number;

  constructor(kept: Kept, owner: object) {
    this.#place = kept;
    this.#bytes = byteSize(kept);
    residents.add(this);
    residentBytes += this.#bytes;
    bytesSinceTurn += this.#bytes;
    abandoned?.register(owner, this);
  }

  get kept(): Kept | undefined {
    return residents.has(this) ? (this.#place as Kept) : undefined;
  }

  /** Moves the data out of the engine. */
  data(): TensorData {
    const data = this.kept?.readNow().data ?? (this.#place as TensorData);
    this.free();
    this.#place = data;
    return data;
  }

  free(): void {
    this.kept?.dispose();
    if (residents.delete(this)) residentBytes -= this.#bytes;
    while (ballast.length * ballastBytes > residentBytes) ballast.pop();
    this.#place = undefined;
  }
}

/** Called after each run that leaves outputs behind. */
export async function boundResidents(): Promise<void> {
  while ((ballast.length + 1) * ballastBytes <= residentBytes) ballast.push(new ArrayBuffer(ballastBytes));
  if (bytesSinceTurn > bytesPerTurn) {
    bytesSinceTurn = 0;
    await host.yieldTurn();
  }
  for (const oldest of residents) {
    if (residentBytes <= mostBytes) return;
    oldest.data();
  }
}
