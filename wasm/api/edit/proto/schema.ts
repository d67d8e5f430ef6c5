// The numbers and types of the fields in messages.ts, and the walks that need nothing more.
import type { Message, Messages } from './messages.ts';

export type Kind = keyof Messages;

/** `text` is a string that nothing refers to, so it may hold any bytes. */
export type Scalar = 'integer' | 'bigint' | 'float' | 'string' | 'text' | 'bytes';

export interface Field {
  key: string;
  number: number;
  type: Scalar | Kind;
  /** An `implicit` field always has a value in the object, and is not written while that is empty or zero. */
  presence?: 'repeated' | 'implicit';
}

export type Fields = Message & Record<string, unknown>;

type Row = [Field['number'], Field['type'], Field['presence']?];

const rows: { [Name in Kind]: Record<Exclude<keyof Messages[Name], 'unknown'>, Row> } = {
  entry: { key: [1, 'text'], value: [2, 'text'] },
  operatorSet: { domain: [1, 'string'], version: [2, 'integer'] },
  model: {
    irVersion: [1, 'integer'],
    graph: [7, 'graph'],
    opsetImport: [8, 'operatorSet', 'repeated'],
    metadataProps: [14, 'entry', 'repeated'],
    trainingInfo: [20, 'training', 'repeated'],
    functions: [25, 'function', 'repeated'],
  },
  training: { initialization: [1, 'graph'], algorithm: [2, 'graph'] },
  function: {
    name: [1, 'string', 'implicit'],
    node: [7, 'node', 'repeated'],
    domain: [10, 'string'],
    attributeProto: [11, 'attribute', 'repeated'],
    overload: [13, 'string'],
  },
  graph: {
    node: [1, 'node', 'repeated'],
    initializer: [5, 'tensor', 'repeated'],
    input: [11, 'valueInfo', 'repeated'],
    output: [12, 'valueInfo', 'repeated'],
    valueInfo: [13, 'valueInfo', 'repeated'],
    sparseInitializer: [15, 'sparseTensor', 'repeated'],
  },
  node: {
    input: [1, 'string', 'repeated'],
    output: [2, 'string', 'repeated'],
    name: [3, 'text'],
    opType: [4, 'string', 'implicit'],
    attribute: [5, 'attribute', 'repeated'],
    domain: [7, 'string'],
    overload: [8, 'string'],
  },
  attribute: {
    name: [1, 'string', 'implicit'],
    f: [2, 'float'],
    i: [3, 'bigint'],
    s: [4, 'bytes'],
    t: [5, 'tensor'],
    g: [6, 'graph'],
    floats: [7, 'float', 'repeated'],
    ints: [8, 'bigint', 'repeated'],
    tensors: [10, 'tensor', 'repeated'],
    graphs: [11, 'graph', 'repeated'],
    type: [20, 'integer', 'implicit'],
    sparseTensor: [22, 'sparseTensor'],
    sparseTensors: [23, 'sparseTensor', 'repeated'],
  },
  tensor: {
    dims: [1, 'integer', 'repeated'],
    dataType: [2, 'integer', 'implicit'],
    stringData: [6, 'bytes', 'repeated'],
    name: [8, 'string', 'implicit'],
    rawData: [9, 'bytes'],
    externalData: [13, 'entry', 'repeated'],
    dataLocation: [14, 'integer'],
  },
  sparseTensor: { values: [1, 'tensor'], indices: [2, 'tensor'] },
  valueInfo: { name: [1, 'string', 'implicit'], type: [2, 'type'] },
  type: {
    tensorType: [1, 'tensorType'],
    sequenceType: [4, 'containerType'],
    mapType: [5, 'mapType'],
    optionalType: [9, 'containerType'],
  },
  containerType: { elemType: [1, 'type'] },
  mapType: { keyType: [1, 'integer'], valueType: [2, 'type'] },
  tensorType: { elemType: [1, 'integer'], shape: [2, 'shape'] },
  shape: { dim: [1, 'dimension', 'repeated'] },
  dimension: { dimValue: [1, 'integer'], dimParam: [2, 'string'] },
};

/** Each message's fields, in the order of their numbers. */
export const schema = Object.fromEntries(
  Object.entries(rows).map(([kind, fields]) => [
    kind,
    Object.entries<Row>(fields).map(([key, [number, type, presence]]) => ({ key, number, type, presence })),
  ]),
) as Record<Kind, Field[]>;

export function isMessage(type: Field['type']): type is Kind {
  return type in schema;
}

export function emptyMessage<Name extends Kind>(kind: Name): Messages[Name] {
  const message: Record<string, unknown> = {};
  for (const { key, type, presence } of schema[kind]) {
    if (presence === 'repeated') message[key] = [];
    else if (presence === 'implicit') message[key] = type === 'string' ? '' : 0;
  }
  return message as unknown as Messages[Name];
}

/** What a field holds, as a list of what is to be written. */
export function valuesOf(message: Message, { key, presence }: Field): unknown[] {
  const value = (message as Fields)[key];
  if (value === undefined || (presence === 'implicit' && !value)) return [];
  return presence === 'repeated' ? (value as unknown[]) : [value];
}

/** A deep copy that shares only bytes, which nothing writes into. */
export function copyMessage<Name extends Kind>(kind: Name, message: Messages[Name]): Messages[Name] {
  const copy = { ...message } as Fields;
  for (const field of schema[kind]) {
    const { key, type, presence } = field;
    const values = valuesOf(message, field).map((value) =>
      isMessage(type) ? copyMessage(type, value as never) : value,
    );
    if (presence === 'repeated') copy[key] = values;
    else if (values.length > 0) copy[key] = values[0];
  }
  return copy as unknown as Messages[Name];
}

/** Every message of the `wanted` kind inside this one, however deep. */
export function messagesIn<Name extends Kind>(kind: Kind, message: Message, wanted: Name): Messages[Name][] {
  const found: Messages[Name][] = [];
  const visit = (innerKind: Kind, inner: Message) => {
    if (innerKind === wanted) found.push(inner as Messages[Name]);
    for (const field of schema[innerKind])
      if (isMessage(field.type)) for (const value of valuesOf(inner, field)) visit(field.type, value as Message);
  };
  visit(kind, message);
  return found;
}
