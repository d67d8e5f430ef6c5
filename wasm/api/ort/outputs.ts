// Follows large outputs, to learn which of them a caller feeds back, as it does a key-value cache. Those stay inside
// the engine until their data is read.
import type { Kept } from '../kept.ts';
import { rememberIdentity, unproxied } from '../proxies.ts';
import type { Tensor, TensorData } from '../types.ts';
import { byteSize, Resident } from './residents.ts';
import { presented } from './tensor-data.ts';

interface Output {
  name: string;
  /** The names that its session leaves inside the engine. */
  fedBack: Set<string>;
  resident?: Resident;
}

/** Below this, a handle costs more than a copy. */
const leastResidentBytes = 4096;

const outputs = new WeakMap<object, Output>();

export const ordinaryProperty = (value: unknown): PropertyDescriptor => ({
  value,
  writable: true,
  enumerable: true,
  configurable: true,
});

/** The `cpuData` of an output that is inside the engine. Whatever reads or copies the tensor brings the data out. */
export const residentProperty: PropertyDescriptor & ThisType<Tensor> = {
  get() {
    const tensor = unproxied(this);
    const { name, fedBack, resident } = outputs.get(tensor) as Required<Output>;
    // An output that gets read is better copied out at once next time.
    fedBack.delete(name);
    const data = presented(tensor.type, resident.data());
    // A frozen tensor keeps this getter.
    if (Reflect.defineProperty(tensor, 'cpuData', ordinaryProperty(data))) outputs.delete(tensor);
    return data;
  },
  set(data: TensorData | undefined) {
    forgetOutput(this);
    Object.defineProperty(unproxied(this), 'cpuData', ordinaryProperty(data));
  },
  enumerable: true,
  configurable: true,
};

export function followOutput(tensor: Tensor, name: string, fedBack: Set<string>, kept?: Kept): void {
  if (!kept && byteSize(tensor) < leastResidentBytes) return;
  rememberIdentity(tensor);
  outputs.set(tensor, { name, fedBack, resident: kept && new Resident(kept, tensor) });
}

export function forgetOutput(tensor: object): void {
  outputs.get(unproxied(tensor))?.resident?.free();
  outputs.delete(unproxied(tensor));
}

/** Notes that a tensor is being fed, and returns its value inside the engine if that is still good for it. */
export function feedBack(tensor: Tensor): Kept | undefined {
  const output = outputs.get(unproxied(tensor));
  output?.fedBack.add(output.name);
  const kept = output?.resident?.kept;
  // Callers reshape a tensor by assigning to `dims`.
  return kept && String(kept.dims) === String(tensor.dims) ? kept : undefined;
}
