// The messages of onnx.proto as plain objects. Only the fields that an edit may need have names; the rest travel along.

/** A field as it was on the wire, with its tag. */
export interface UnknownField {
  number: number;
  bytes: Uint8Array;
}

export interface Message {
  unknown?: UnknownField[];
}

export interface Entry extends Message {
  key?: string;
  value?: string;
}

export interface OperatorSet extends Message {
  domain?: string;
  version?: number;
}

export interface ModelProto extends Message {
  irVersion?: number;
  opsetImport: OperatorSet[];
  graph: GraphProto;
  metadataProps: Entry[];
  trainingInfo: TrainingInfoProto[];
  functions: FunctionProto[];
}

export interface TrainingInfoProto extends Message {
  initialization?: GraphProto;
  algorithm?: GraphProto;
}

export interface FunctionProto extends Message {
  name: string;
  domain?: string;
  overload?: string;
  node: NodeProto[];
  attributeProto: AttributeProto[];
}

export interface GraphProto extends Message {
  node: NodeProto[];
  initializer: TensorProto[];
  sparseInitializer: SparseTensorProto[];
  input: ValueInfoProto[];
  output: ValueInfoProto[];
  valueInfo: ValueInfoProto[];
}

export interface NodeProto extends Message {
  /** An empty name stands for an optional one that is left out. */
  input: string[];
  output: string[];
  name?: string;
  opType: string;
  domain?: string;
  overload?: string;
  attribute: AttributeProto[];
}

export interface AttributeProto extends Message {
  name: string;
  /** One of `attributeTypes`. */
  type: number;
  f?: number;
  i?: bigint;
  s?: Uint8Array;
  t?: TensorProto;
  g?: GraphProto;
  sparseTensor?: SparseTensorProto;
  floats: number[];
  ints: bigint[];
  tensors: TensorProto[];
  graphs: GraphProto[];
  sparseTensors: SparseTensorProto[];
}

export const attributeTypes = { float: 1, int: 2, string: 3, tensor: 4, graph: 5, floats: 6, ints: 7 } as const;

/** Numbers that are not in `rawData`, such as `float_data`, are among the unknown fields. `tensorOf` reads either. */
export interface TensorProto extends Message {
  name: string;
  dims: number[];
  dataType: number;
  rawData?: Uint8Array;
  stringData: Uint8Array[];
  externalData: Entry[];
  dataLocation?: number;
}

export interface SparseTensorProto extends Message {
  values?: TensorProto;
  indices?: TensorProto;
}

export interface ValueInfoProto extends Message {
  name: string;
  type?: TypeProto;
}

export interface TypeProto extends Message {
  tensorType?: TensorType;
  sequenceType?: ContainerType;
  optionalType?: ContainerType;
  mapType?: MapType;
}

export interface ContainerType extends Message {
  elemType?: TypeProto;
}

export interface MapType extends Message {
  keyType?: number;
  valueType?: TypeProto;
}

export interface TensorType extends Message {
  elemType?: number;
  shape?: Shape;
}

export interface Shape extends Message {
  dim: Dimension[];
}

export interface Dimension extends Message {
  dimValue?: number;
  dimParam?: string;
}

export interface Messages {
  entry: Entry;
  operatorSet: OperatorSet;
  model: ModelProto;
  training: TrainingInfoProto;
  function: FunctionProto;
  graph: GraphProto;
  node: NodeProto;
  attribute: AttributeProto;
  tensor: TensorProto;
  sparseTensor: SparseTensorProto;
  valueInfo: ValueInfoProto;
  type: TypeProto;
  containerType: ContainerType;
  mapType: MapType;
  tensorType: TensorType;
  shape: Shape;
  dimension: Dimension;
}
