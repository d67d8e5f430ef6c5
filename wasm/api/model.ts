import { checkChoice, checkEntries, checkFlag, checkInteger, checkList, checkOptions, checkText } from './checks.ts';
import { checkElementType, typeNumber } from './elements.ts';
import type { Backend } from './engine/backend.ts';
import type { Boundary, ConvertRequest } from './engine/bindings.ts';
import type { FileRange, ModelDescription } from './engine/service.ts';
import { quote } from './errors.ts';
import { Handle } from './handle.ts';
import { Program } from './program.ts';
import { runMethodsUnproxied } from './proxies.ts';
import type { ConvertOptions, Dim, Graph, ModelMetadata, Tensor, UnsupportedOperator, ValueInfo } from './types.ts';

function checkDims(what: string, dims: unknown): Dim[] {
  return checkList(what, dims, (item, dim) =>
    dim === null || typeof dim === 'string' ? dim : checkInteger(item, dim),
  );
}

function checkBoundary(what: string, value: unknown): Boundary {
  const { name, type, dims } = Object(value) as ValueInfo;
  return {
    name: checkText(`${what}.name`, name),
    type: typeNumber(checkElementType(`${what}.type`, type)),
    dims: checkDims(`${what}.dims`, dims),
  };
}

function convertRequest(options: ConvertOptions): ConvertRequest {
  checkOptions('convert', options, [
    'shapes',
    'dims',
    'dtypes',
    'opset',
    'dialect',
    'keepParamsAsInputs',
    'lastPosition',
    'optimize',
    'threads',
  ]);
  const { shapes = {}, dims = {}, dtypes = {}, opset, threads } = options;
  const each = (option: string, record: unknown, part: (what: string, value: unknown) => Partial<Boundary>) =>
    checkEntries(option, record).map(([name, value]) => ({
      name,
      type: 0,
      dims: [],
      ...part(name ? `${option}[${quote(name)}]` : option, value),
    }));
  return {
    shapes: each('shapes', shapes, (what, shape) => ({ dims: checkDims(what, shape) })),
    dims: each('dims', dims, (what, size) => ({ dims: [checkInteger(what, size)] })),
    dtypes: each('dtypes', typeof dtypes === 'string' ? { '': dtypes } : dtypes, (what, type) => ({
      type: typeNumber(checkElementType(what, type)),
    })),
    opset: opset === undefined ? undefined : checkInteger('opset', opset, 1),
    followsOnnxruntime: checkChoice('dialect', options.dialect ?? 'onnx', ['onnx', 'onnxruntime']) === 'onnxruntime',
    keepParamsAsInputs: checkFlag('keepParamsAsInputs', options.keepParamsAsInputs),
    lastPosition: checkList('lastPosition', options.lastPosition ?? [], checkText),
    optimize: checkFlag('optimize', options.optimize, true),
    threads: threads === undefined ? undefined : checkInteger('threads', threads, 1),
  };
}

/** A parsed ONNX file, from `load`. */
export class Model extends Handle {
  static {
    runMethodsUnproxied(this);
  }

  /** Without those that have an initializer. */
  readonly inputs: ValueInfo[];
  readonly outputs: ValueInfo[];
  /** An entry for each operator that `convert` would refuse. */
  readonly unsupported: UnsupportedOperator[];
  readonly metadata: ModelMetadata;
  /** The locations of its external data. */
  readonly externalFiles: string[];

  /** @internal */
  constructor(backend: Backend, id: number, description: ModelDescription, externalFiles: string[]) {
    super('model', backend, id);
    this.inputs = description.inputs;
    this.outputs = description.outputs;
    this.unsupported = description.unsupported;
    this.metadata = description.metadata;
    this.externalFiles = externalFiles;
  }

  /** Imports and optimises the graph and packs its weights. The program outlives the model. */
  async convert(options: ConvertOptions = {}): Promise<Program> {
    const { id, description } = await this.backend.call('convert', {
      model: this.id(),
      options: convertRequest(options),
    });
    return new Program(this.backend, id, description, this.outputs);
  }

  /** The ONNX graph as the file has it. */
  async graph(): Promise<Graph> {
    return JSON.parse(await this.backend.call('modelGraph', this.id())) as Graph;
  }

  /** A copy of an initializer or of what a Constant node holds. `graph` is needed only where subgraphs share the name. */
  async weight(name: string, options: { graph?: string } = {}): Promise<Tensor> {
    const model = this.id();
    checkOptions('weight', options, ['graph']);
    const graph = options.graph === undefined ? undefined : checkText('graph', options.graph);
    return this.backend.call('weight', { model, name: checkText('name', name), graph });
  }

  /** A node's attribute, whole: a number or a string is a scalar, and a list has one axis. */
  async attribute(nodeId: string, name: string): Promise<Tensor> {
    const model = this.id();
    return this.backend.call('attribute', { model, node: checkText('nodeId', nodeId), name: checkText('name', name) });
  }

  /** @internal For `onnxlens/edit`. */
  async readFile(range: FileRange): Promise<Uint8Array> {
    return this.backend.call('readFile', { model: this.id(), ...range });
  }

  /** An ONNX file of these nodes, of one graph and those around it, with the initializers that they read. */
  async extract(
    nodeIds: readonly string[],
    inputs: readonly ValueInfo[],
    outputs: readonly ValueInfo[],
  ): Promise<Uint8Array> {
    return this.backend.call('extract', {
      model: this.id(),
      nodes: checkList('nodeIds', nodeIds, checkText),
      inputs: checkList('inputs', inputs, checkBoundary),
      outputs: checkList('outputs', outputs, checkBoundary),
    });
  }
}
