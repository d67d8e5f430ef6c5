// Writes small ONNX models for tests.
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import protobuf from 'protobufjs';
import { tsImport } from 'tsx/esm/api';

const { onnxPackage } = await tsImport('../../wasm/toolchain/tools.ts', import.meta.url);
const schema = new protobuf.Root().loadSync(join(onnxPackage(), 'onnx-ml.proto'), { keepCase: true });
const dataTypes = schema.lookupEnum('onnx.TensorProto.DataType').values;
const arrays = {
  float32: Float32Array,
  float64: Float64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};
const utf8 = (text) => Buffer.from(text);
const int64 = (value) => protobuf.util.Long.fromString(String(value));

export const dataType = (type) => dataTypes[{ float32: 'FLOAT', float64: 'DOUBLE' }[type] ?? type.toUpperCase()];

/** Dims come from the nesting unless given. Floats narrower than 32 bits are given as bits, 4-bit types packed. */
export function tensor(type, values, dims) {
  if (!dims) {
    dims = [];
    for (let level = values; Array.isArray(level); level = level[0]) dims.push(level.length);
  }
  const flat = ArrayBuffer.isView(values) ? [...values] : [values].flat(Infinity);
  if (type === 'string') return { type, dims, data: flat };
  const element = type.endsWith('int64') ? BigInt : Number;
  return { type, dims, data: (arrays[type] ?? Uint8Array).from(flat, element) };
}
const typed = (type) => (values, dims) => tensor(type, values, dims);
export const [f32, f64, i8, u8, i32, i64, bool, str] = [
  'float32',
  'float64',
  'int8',
  'uint8',
  'int32',
  'int64',
  'bool',
  'string',
].map(typed);

export function tensorProto(name, { type, dims, data }) {
  const proto = { name, dims, data_type: dataType(type) };
  if (type === 'string') return { ...proto, string_data: data.map(utf8) };
  return { ...proto, raw_data: new Uint8Array(data.buffer, data.byteOffset, data.byteLength) };
}

/** The TypeProto of a tensor, a sequence (an array), a map or an empty optional. A dim may be a symbol or null. */
export function typeOf(value) {
  if (value === null) return { optional_type: {} };
  if (Array.isArray(value)) return { sequence_type: { elem_type: value[0] && typeOf({ type: value[0].type }) } };
  if (value instanceof Map) {
    const key = typeof [...value.keys()][0] === 'string' ? 'string' : 'int64';
    return { map_type: { key_type: dataType(key), value_type: typeOf({ type: 'float32' }) } };
  }
  const dim = value.dims?.map((size) => (typeof size === 'string' ? { dim_param: size } : { dim_value: size }));
  return { tensor_type: { elem_type: value.type && dataType(value.type), shape: dim && { dim } } };
}

/** Marks an attribute as FLOAT or FLOATS where its numbers happen to be whole. */
export const float = (value) =>
  Array.isArray(value) ? { type: 'FLOATS', floats: value } : { type: 'FLOAT', f: value };

function attribute(value) {
  const isInteger = (item) => typeof item === 'bigint' || Number.isInteger(item);
  if (Array.isArray(value)) {
    if (value.every(isInteger)) return { type: 'INTS', ints: value.map(int64) };
    return typeof value[0] === 'string' ? { type: 'STRINGS', strings: value.map(utf8) } : float(value);
  }
  if (isInteger(value)) return { type: 'INT', i: int64(value) };
  if (typeof value === 'number') return float(value);
  if (typeof value === 'string') return { type: 'STRING', s: utf8(value) };
  if (value.data) return { type: 'TENSOR', t: tensorProto('', value) };
  return value.node ? { type: 'GRAPH', g: value } : value;
}

/** `op` may be `domain:Op`. An attribute is a number, string, list, tensor, graph or the fields of an AttributeProto. */
export function node(op, input, output, attributes = {}, name = '') {
  const [op_type, domain = ''] = op.split(':').reverse();
  const entries = Object.entries(attributes).map(([key, value]) => ({ name: key, ...attribute(value) }));
  return { op_type, domain, input, output, name, attribute: entries };
}

/**
 * `inputs` and `outputs` are names, or map each name to a value or `{ type, dims }` that gives its type. `initializers`
 * maps names to tensors or to the fields of a TensorProto. `rest` holds further fields of the GraphProto.
 */
export function graph({ nodes = [], inputs = {}, outputs, initializers = {}, ...rest }) {
  const infos = (values) =>
    Array.isArray(values)
      ? values.map((name) => ({ name }))
      : Object.entries(values).map(([name, value]) => ({
          name,
          type: value === undefined ? undefined : typeOf(value),
        }));
  const initializer = Object.entries(initializers).map(([name, value]) =>
    value.data ? tensorProto(name, value) : { name, ...value },
  );
  return { name: 'test', node: nodes, input: infos(inputs), output: infos(outputs), initializer, ...rest };
}

export function encode(message, fields) {
  const type = schema.lookupType(`onnx.${message}`);
  return new Uint8Array(type.encode(type.fromObject(fields)).finish());
}

export function decode(message, bytes) {
  const type = schema.lookupType(`onnx.${message}`);
  return type.toObject(type.decode(bytes), { longs: String });
}

/** The fuzzers start from the models that the tests write. */
function saveSeed(kind, bytes) {
  writeFileSync(join(process.env.ONNXLENS_SEEDS, kind, createHash('sha1').update(bytes).digest('hex')), bytes);
}

/** The bytes of a model. `opsets` maps further domains to versions. */
export function model({ opset = 21, opsets = {}, functions, irVersion = 10, ...fields }) {
  const opset_import = Object.entries({ '': opset, ...opsets }).map(([domain, version]) => ({ domain, version }));
  const main = graph(fields);
  const bytes = encode('ModelProto', { ir_version: irVersion, opset_import, functions, graph: main });
  if (process.env.ONNXLENS_SEEDS) {
    saveSeed('models', bytes);
    for (const stored of main.initializer) saveSeed('values', encode('TensorProto', stored));
  }
  return bytes;
}
