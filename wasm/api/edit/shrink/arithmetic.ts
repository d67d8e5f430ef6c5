// The small wasm module that does the arithmetic of rounding. core/kernels/rounding/ describes its functions.
import { OnnxLensError } from 'onnxlens';
import bytes from '#rounding';

type Address = number;
type Rows = [values: Address, rows: number, depth: number, blockSize: number, bits: number];
type Span = [first: number, size: number, factor: Address, order: Address];

interface Kernels {
  memory: WebAssembly.Memory;
  _initialize(): void;
  calloc(count: number, size: number): Address;
  free(address: Address): void;
  add_covariance(rows: Address, count: number, stride: number, size: number, sums: Address): void;
  factorize(sums: Address, size: number, observations: number, order: Address): number;
  choose_scales(...operands: [...Rows, importance: Address, scales: Address]): void;
  round_to_nearest(...operands: [...Rows, scales: Address, quantized: Address]): number;
  round_with_feedback(...operands: [...Rows, scales: Address, ...Span, quantized: Address]): number;
}

// The kernels take a few megabytes of their own and cannot report that there are none, so this much must stay free.
const RESERVE_FLOATS = 2 ** 23;

/** One study's instance. Its memory goes when the study has rounded its weights. */
export class Arithmetic {
  private constructor(readonly kernels: Kernels) {}

  static async start(): Promise<Arithmetic> {
    const env = { emscripten_notify_memory_growth: () => undefined };
    const { instance } = await WebAssembly.instantiate(bytes, { env });
    const kernels = instance.exports as unknown as Kernels;
    kernels._initialize();
    return new Arithmetic(kernels);
  }

  /** Room for `count` numbers of four bytes, all zero. */
  allocate(count: number): Address {
    const address = this.kernels.calloc(Math.max(count, 1), 4) >>> 0;
    if (address === 0) throw new OnnxLensError('out-of-memory', "there is no room for the layers' covariances");
    return address;
  }

  checkReserve(): void {
    this.kernels.free(this.allocate(RESERVE_FLOATS));
  }

  /** A view, which lasts until the next call of a kernel. */
  floats(address: Address, count: number): Float32Array {
    return new Float32Array(this.kernels.memory.buffer, address, count);
  }

  bytes(address: Address, count: number): Uint8Array {
    return new Uint8Array(this.kernels.memory.buffer, address, count);
  }
}
