// The data that crosses the public API. Classes and functions are exported from index.ts.
/// <reference lib="esnext.disposable" preserve="true" />
import type { Limits } from './limits.ts';

export type { Limits };

/** ONNX's name in lower case, except `float32` and `float64`. */
export type ElementType =
  | 'float32'
  | 'float64'
  | 'float16'
  | 'bfloat16'
  | 'float8e4m3fn'
  | 'float8e4m3fnuz'
  | 'float8e5m2'
  | 'float8e5m2fnuz'
  | 'float8e8m0'
  | 'float4e2m1'
  | 'int64'
  | 'int32'
  | 'int16'
  | 'int8'
  | 'int4'
  | 'int2'
  | 'uint64'
  | 'uint32'
  | 'uint16'
  | 'uint8'
  | 'uint4'
  | 'uint2'
  | 'bool'
  | 'string'
  | 'complex64'
  | 'complex128';

/**
 * The typed array that matches the type: `Uint8Array` for bool, `Uint16Array` bits for float16 and bfloat16, ONNX's
 * packed bytes in a `Uint8Array` for 8-bit floats and narrower types, real and imaginary parts in turn for complex.
 */
export type TensorData =
  | Float32Array
  | Float64Array
  | BigInt64Array
  | Int32Array
  | Int16Array
  | Int8Array
  | BigUint64Array
  | Uint32Array
  | Uint16Array
  | Uint8Array
  | string[];

export interface Tensor {
  type: ElementType;
  dims: readonly number[];
  data: TensorData;
}

/** A tensor, a sequence, a map or an empty optional. The values of a map are numbers, bigints, strings or values. */
export type Value = Tensor | Value[] | Map<string | bigint, number | bigint | string | Value> | null;

/** A number, a symbol's name, or null where nothing is known. */
export type Dim = number | string | null;

export interface TypeInfo {
  /** An element type for a tensor, else `sequence<float32>`, `map<int64, float32>`, `optional<...>` or `unknown`. */
  type: string;
  /** Null when the rank is unknown or the value is not a tensor. */
  dims: Dim[] | null;
}

export interface ValueInfo extends TypeInfo {
  name: string;
}

export interface UnsupportedOperator {
  op: string;
  /** Empty for the default domain. */
  domain: string;
  version: number;
  /** The ids of the nodes that use it. */
  nodes: string[];
  reason: string;
}

export interface ModelMetadata {
  irVersion: number;
  producer: string;
  graphName: string;
  doc: string;
  /** By domain; the default one is the empty string. */
  opsets: Record<string, number>;
  properties: Record<string, string>;
  nodeCount: number;
  parameterCount: number;
  weightBytes: number;
}

/** One form for the ONNX graph, the imported IR and the optimised IR. */
export interface Graph {
  /** In the ONNX graph only: empty for the main graph, and `NODE/ATTRIBUTE` for a region, as in `choose/then_branch`. */
  id?: string;
  /** Ids in `values`, as are a node's inputs and outputs. */
  inputs: string[];
  outputs: string[];
  /** In the order they run. */
  nodes: GraphNode[];
  /** What this graph defines. A region also reads values of the graphs around it. */
  values: GraphValue[];
  /** In the ONNX main graph only: the model's local functions, if it has any. */
  functions?: (Graph & { name: string; domain: string })[];
}

export interface GraphNode {
  /** Unique in the whole model. In the ONNX graph it is the node's name, or a stable id if that is missing or taken. */
  id: string;
  op: string;
  /** In the ONNX graph only, as are the next four. */
  domain?: string;
  /** The file's name for it, if an earlier node has that as its id. */
  name?: string;
  doc?: string;
  /** The node's `metadata_props`, where exporters record module names and source lines. */
  metadata?: Record<string, string>;
  /** The id of the local function that it calls. */
  function?: string;
  /** The ids of the ONNX nodes behind this one. */
  sources: string[];
  /** Null where an optional one is left out. */
  inputs: (string | null)[];
  outputs: (string | null)[];
  /** As text to show. Very long ones are cut short, and `model.attribute` gives them whole. */
  attributes: Record<string, string>;
  /** In the IR only: the same in their own types. A number that is not finite is text. */
  attributeValues?: Record<string, boolean | number | number[] | string>;
  /** The branches of an If or the body of a Loop. */
  regions: (Graph & { name: string })[];
  /** In the IR only: this node's line in `program.ir()`, counted from 0. */
  line?: number;
}

export interface GraphValue extends TypeInfo {
  /** The ONNX name in the ONNX graph; in the IR, the name in its text, without the `%`. */
  id: string;
  /** The ONNX name to give to `trace.value`, or null for a value that only the IR has. */
  name: string | null;
  /** In the IR only: the id of the ONNX subgraph that defines the name. Absent for the main graph. */
  graph?: string;
  /** A weight or a folded constant. */
  constant: boolean;
}

/** One value of one run. Subgraphs may reuse a name, and a Loop's body computes each of its names many times. */
export interface ValueId {
  name: string;
  /** The id of the graph that defines it. Without one: the main graph's value, or else the only one of the run. */
  graph?: string;
  /** How many times that graph had run before. The default is 0. */
  iteration?: number;
}

export interface ValueStatistics {
  name: string;
  /** The id of the subgraph that defines it. Absent for the main graph. */
  graph?: string;
  type: string;
  /** For a sequence or a map, its length. */
  dims: number[];
  /** Over the finite elements; null if there are none. */
  min: number | null;
  max: number | null;
  mean: number | null;
  /** Counts of elements. */
  nan: number;
  inf: number;
  zeros: number;
}

export interface TraceCost {
  /** Of products, convolutions, recurrent layers and attention, as their definitions count them. */
  multiplyAdds: number;
  /** Of the stored constants that are read. */
  weightBytes: number;
  outputBytes: number;
}

export interface TraceTotals extends TraceCost {
  /** The most memory that the run held at once, besides weights and feeds. */
  peakBytes: number;
}

export interface TraceTiming {
  /** How many warm runs the times come from. With none, they are those of the first run. */
  runs: number;
  /** A step's time means nothing below this. Null where the host's clock stands still while code runs. */
  resolutionMs: number | null;
}

/** Only a file that an earlier release saved lacks the costs. */
export interface TraceStep extends Partial<TraceCost> {
  /** Its place in `steps`, from 0. */
  index: number;
  /** The ONNX operator's type; in a fused trace, the IR operator's. */
  op: string;
  /** The ids of the ONNX nodes behind this step. */
  sources: string[];
  ms: number;
  /** In a fused trace, what the kernel chose for these shapes, such as `Winograd tiles`. Absent where it has no choice. */
  algorithm?: string;
  outputs: ValueStatistics[];
  /** The id of the subgraph that it is in. Absent for the main graph. */
  graph?: string;
  /** In a subgraph: how many times that had run before. `trace.value` takes it. */
  iteration?: number;
}

/** Anything that holds a model. A string is a URL in a browser and a path or URL in Node. */
export type ModelSource = Uint8Array | ArrayBuffer | Blob | Response | URL | string;

export interface LoadOptions {
  /** External weights by their `location`. From a path or URL they are found beside the model without this. */
  externalData?: Record<string, ModelSource>;
  /** Sent for the model and its external data, to the model's origin only, also when a server redirects. */
  headers?: Readonly<Record<string, string>> | readonly (readonly string[])[] | Headers;
  /** Bytes fetched so far; `total` is null when the server does not say. */
  onProgress?: (progress: { loaded: number; total: number | null }) => void;
  signal?: AbortSignal;
  /** In a browser, keeps what is downloaded in the Cache API and looks there first. */
  cache?: boolean;
}

export type Dialect = 'onnx' | 'onnxruntime';

export interface ConvertOptions {
  /** Per input. */
  shapes?: Record<string, readonly Dim[]>;
  /** Per symbol. */
  dims?: Record<string, number>;
  /** Per input, or one type for all; later types are inferred afresh. */
  dtypes?: Record<string, ElementType> | ElementType;
  /** Overrides the model's opset for the default domain. */
  opset?: number;
  /** Whose answer to give where the two differ. With `'onnx'`, the default, `program.warnings` names such places. */
  dialect?: Dialect;
  /** Initializers become inputs that can be fed, with their stored values as defaults. */
  keepParamsAsInputs?: boolean;
  /** Outputs, such as `logits`, of which only the last entry along the last axis but one is computed. */
  lastPosition?: readonly string[];
  /** False runs the IR as imported, without fusion or changes of layout. */
  optimize?: boolean;
  /** At most `maxThreads`, or else the number of cores. */
  threads?: number;
}

/** An output that was left inside the engine by `keep`. Feed it to any program, and dispose of it when done. */
export interface KeptValue extends Disposable {
  /** An element type, or `sequence`, `map` or `optional`. */
  readonly type: string;
  /** Empty if it is not a tensor. */
  readonly dims: readonly number[];
  /** Copies it out. */
  read<Result extends Value = Tensor>(): Promise<Result>;
  dispose(): void;
}

/** By ONNX name, or in the order of `model.inputs`. */
export type Feeds = Readonly<Record<string, Value | KeptValue>> | readonly (Value | KeptValue)[];

export interface RunOptions {
  /** Any ONNX value names of the main graph, in place of the model's outputs. */
  outputs?: readonly string[];
  /** Outputs to return as a `KeptValue`, without copying them out. */
  keep?: readonly string[];
  /** Stops the run between two operators, also inside a Loop. */
  signal?: AbortSignal;
  /** Operators of the main graph finished so far. */
  onProgress?: (progress: { done: number; total: number }) => void;
}

export interface TraceOptions extends Omit<RunOptions, 'outputs' | 'keep'> {
  /** Time what `run` executes, in place of one step for each ONNX node. */
  fused?: boolean;
  /** False runs only once, so the times are cold and as coarse as the host's clock. */
  warm?: boolean;
}

export interface StageOptions {
  /** The IR before any pass, or as it runs (the default). */
  stage?: 'imported' | 'optimized';
  /** The IR after this pass, one of those that `program.passes()` lists. */
  after?: string;
}

export interface PassReport {
  name: string;
  /** How many nodes the main graph has after it. */
  nodes: number;
  /** How many times each of its rules applied. */
  rules: Record<string, number>;
}

export interface Configuration {
  /**
   * `plain` gives the same results on every machine. `auto`, the default, takes relaxed SIMD where there is any. `wide`
   * also sets an experimental V8 flag for the whole process, under which pairs of vectors become 256-bit ones.
   */
  simd?: 'auto' | 'plain' | 'relaxed' | 'wide';
  /** The most threads that a program may use. With 1, no shared memory is used either. */
  maxThreads?: number;
  /** One `.wasm` file or, ending in a slash, a folder with the package's `.wasm` files and its worker. */
  wasmUrl?: string | URL;
  /** One of the `.wasm` files as a `WebAssembly.Module`, for hosts that forbid compiling. It decides the kind of SIMD. */
  wasmModule?: object;
  /** Runs the engine off the calling thread. */
  worker?: boolean;
  /** The only setting that may change after the first load. */
  limits?: Partial<Limits>;
}

export interface SupportedOperator {
  /** Empty for ONNX's default domain. */
  domain: string;
  op: string;
  /** The opsets at which the operator was introduced or changed. Each holds until the next. */
  versions: number[];
}

export interface EngineInfo {
  /** `wide` is relaxed SIMD with wide tiles. Under `auto` it can follow `relaxed`, once both have been timed. */
  simd: 'plain' | 'relaxed' | 'wide';
  /** Whether this build can use threads. */
  threaded: boolean;
  /** What a program uses unless `convert` is told otherwise. */
  threads: number;
  worker: boolean;
  /** The size of the wasm memory, which never shrinks. */
  heapBytes: number;
  /** The bytes held by weights, activations and kept values. */
  allocatedBytes: number;
}
