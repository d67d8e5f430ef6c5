// What wasm/bindings exports. A Uint8Array that comes back is a view of wasm memory, good until the next call.
import type { Dim } from '../types.ts';

export interface Native {
  delete(): void;
}

/** Its methods are called from wasm, so they never throw. */
export interface NativeSource {
  readonly size: number;
  /** Returns what went wrong, if anything did. */
  read(offset: number, destination: Uint8Array): string | undefined;
  retain(): void;
  release(): void;
}

/** `type` is ONNX's number, or 0 for none. */
export interface Boundary {
  name: string;
  type: number;
  dims: Dim[];
}

export interface ConvertRequest {
  shapes: Boundary[];
  /** A symbol's size is its one dimension. */
  dims: Boundary[];
  /** An empty name stands for every input. */
  dtypes: Boundary[];
  opset: number | undefined;
  keepParamsAsInputs: boolean;
  followsOnnxruntime: boolean;
  lastPosition: string[];
  optimize: boolean;
  threads: number | undefined;
}

export interface NativeModel extends Native {
  externalFiles(): Uint8Array;
  attach(location: string, source: NativeSource): void;
  describe(): Uint8Array;
  graph(): Uint8Array;
  pushWeight(name: string, graph: string | undefined): void;
  pushAttribute(node: string, name: string): void;
  extract(nodes: string[], inputs: Boundary[], outputs: Boundary[]): Uint8Array;
  convert(options: ConvertRequest): NativeProgram;
}

export interface NativeProgram extends Native {
  describe(): Uint8Array;
  warningCount(): number;
  ir(optimized: boolean): Uint8Array;
  graph(optimized: boolean): Uint8Array;
  irAfter(pass: string): Uint8Array;
  graphAfter(pass: string): Uint8Array;
  passes(): Uint8Array;
}

export interface WalkStop {
  node: string;
  name: string;
}

/** A slot for one run at a time. */
export interface NativeRun extends Native {
  /** These two take their feeds from the value stack. */
  startRun(program: NativeProgram, outputs: string[] | undefined): void;
  startTrace(program: NativeProgram, fused: boolean, warm: boolean): void;
  startValue(trace: NativeRun, name: string, iteration: number, graph: string | undefined): void;
  startWalk(trace: NativeRun, stops: WalkStop[], mayReplace: boolean): void;
  /** Of a walk: the stop that it is at, or -1 at its end. */
  stop(): number;
  /** Of a walk. It takes the tensor from the value stack. */
  replace(): boolean;
  agreesWith(other: NativeRun): boolean;
  reset(): void;
  advance(ms: number): boolean;
  done(): number;
  total(): number;
  pushOutputs(): void;
  /** Of a trace only. */
  describe(): Uint8Array;
  structure(): Uint8Array;
}

/** What wasm calls. None of these may throw. */
export interface EngineHost {
  fail(code: Uint8Array, message: Uint8Array, node: Uint8Array): void;
  startThread(thread: number, stackTop: number): void;
  changeCase(text: Uint8Array, toUpper: boolean, locale: Uint8Array): string;
  /** Undefined for a class that names an unknown property. */
  isInClass(members: Uint8Array, ignoresCase: boolean, codePoint: number): boolean | undefined;
}

export interface Bindings {
  memory: WebAssembly.Memory;
  connect(host: EngineHost): void;
  setLimit(name: string, value: number): void;
  heapBytes(): number;
  allocatedBytes(): number;
  usesRelaxedSimd(): boolean;
  usesWideTiles(): boolean;
  useShortTiles(): void;
  setWideTiles(on: boolean): void;
  operators(): Uint8Array;
  openModel(source: NativeSource): NativeModel;
  createRun(): NativeRun;

  // The value stack.
  clear(): void;
  stageDim(size: number): void;
  stageBytes(size: number): Uint8Array;
  /** Like `topElements`, it returns an address. */
  pushTensor(type: number): number;
  normalize(): void;
  pushNone(): void;
  pushKept(place: number): void;
  joinSequence(count: number): void;
  joinMap(): void;
  setName(name: string): void;
  topKind(): number;
  topType(): number;
  topRank(): number;
  /** The address of as many 64-bit integers as the rank. */
  topDims(): number;
  topText(index: number): Uint8Array;
  topTexts(first: number): Uint8Array;
  topElements(): number;
  split(): number;
  drop(): void;
  keep(): number;
  releaseKept(place: number): void;
  /** Pushes the value and returns its name. */
  decode(type: string): Uint8Array;
  encode(): Uint8Array;
  cast(type: number): void;
}

/** Made at its first use, so that importing the package asks nothing of the host. */
let decoder: TextDecoder | undefined;

export function textOf(view: Uint8Array): string {
  // Browsers refuse to decode shared memory.
  return (decoder ??= new TextDecoder('utf-8', { ignoreBOM: true })).decode(view.slice());
}
