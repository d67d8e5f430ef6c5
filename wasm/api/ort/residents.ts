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
  /** Never touched, so it costs no copy. Its size makes the collector run as often as if the data were here. */
  #ballast: ArrayBuffer;

  constructor(kept: Kept, owner: object) {
    this.#place = kept;
    this.#ballast = new ArrayBuffer(byteSize(kept));
    residents.add(this);
    residentBytes += this.#ballast.byteLength;
    bytesSinceTurn += this.#ballast.byteLength;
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
    residents.delete(this);
    residentBytes -= this.#ballast.byteLength;
    this.#ballast = new ArrayBuffer(0);
    this.#place = undefined;
  }
}

/** Called after each run that leaves outputs behind. */
export async function boundResidents(): Promise<void> {
  if (bytesSinceTurn > bytesPerTurn) {
    bytesSinceTurn = 0;
    await host.yieldTurn();
  }
  for (const oldest of residents) {
    if (residentBytes <= mostBytes) return;
    oldest.data();
  }
}
