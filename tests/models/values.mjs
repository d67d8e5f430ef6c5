// Reads and compares recorded values without the engine under test. Runs in Node and in a browser.
import protobuf from 'protobufjs';

// The fields of ONNX's messages that onnx.numpy_helper writes.
const { root } = protobuf.parse(`
  message Tensor {
    repeated int64 dims = 1; optional int32 type = 2; repeated string strings = 6;
    optional string name = 8; optional bytes raw = 9;
  }
  message Sequence { optional string name = 1; repeated Tensor tensors = 3; repeated Dictionary maps = 6; }
  message Dictionary { repeated int64 keys = 3; repeated string stringKeys = 4; optional Sequence values = 5; }
`);
const SEQUENCE_NAME_TAG = 0x0a;
const TYPES = {
  1: ['float32', Float32Array],
  2: ['uint8', Uint8Array],
  3: ['int8', Int8Array],
  4: ['uint16', Uint16Array],
  5: ['int16', Int16Array],
  6: ['int32', Int32Array],
  7: ['int64', BigInt64Array],
  8: ['string'],
  9: ['bool', Uint8Array],
  10: ['float16', Uint16Array],
  11: ['float64', Float64Array],
  12: ['uint32', Uint32Array],
  13: ['uint64', BigUint64Array],
};

function toTensor({ dims, type, strings, raw }) {
  const [name, Elements] = TYPES[type];
  return { type: name, dims: dims.map(Number), data: Elements ? new Elements(new Uint8Array(raw).buffer) : strings };
}

function toMap({ keys, stringKeys, values }) {
  const labels = [...keys.map((key) => BigInt(key.toString())), ...stringKeys];
  return new Map(labels.map((label, index) => [label, toTensor(values.tensors[index]).data[0]]));
}

/** The name and the value in one `.pb` file. */
export function decodeValue(bytes) {
  if (bytes[0] === SEQUENCE_NAME_TAG) {
    const { name, tensors, maps } = root.lookupType('Sequence').decode(bytes);
    return [name, [...tensors.map(toTensor), ...maps.map(toMap)]];
  }
  const tensor = root.lookupType('Tensor').decode(bytes);
  return [tensor.name, toTensor(tensor)];
}

function fromHalf(bits) {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const sign = bits >> 15 ? -1 : 1;
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25);
}

export function elementsOf({ type, data }) {
  return type === 'float16' ? Float32Array.from(data, fromHalf) : data;
}

function mapAsTensor(map, keys) {
  return { type: 'float32', dims: [map.size], data: keys.map((key) => map.get(key)) };
}

/**
 * The largest difference as a share of the largest expected value, or of `floor` if that is larger. It is infinite
 * where types, shapes, integers, strings, infinities or NaNs differ.
 */
export function relativeError(actual, expected, floor = 0) {
  if (Array.isArray(expected)) {
    if (actual?.length !== expected.length) return Infinity;
    return Math.max(0, ...expected.map((item, index) => relativeError(actual[index], item, floor)));
  }
  if (expected instanceof Map) {
    const keys = [...expected.keys()];
    return relativeError(mapAsTensor(actual, keys), mapAsTensor(expected, keys), floor);
  }
  if (actual?.type !== expected.type || String(actual.dims) !== String(expected.dims)) return Infinity;
  const [got, wanted] = [elementsOf(actual), elementsOf(expected)];
  const exact = !expected.type.startsWith('float');
  let [worst, largest] = [0, floor];
  for (let index = 0; index < wanted.length; index++) {
    if (exact || !Number.isFinite(wanted[index]) || !Number.isFinite(got[index])) {
      if (!Object.is(got[index], wanted[index])) return Infinity;
    } else {
      worst = Math.max(worst, Math.abs(got[index] - wanted[index]));
      largest = Math.max(largest, Math.abs(wanted[index]));
    }
  }
  return worst && worst / largest;
}

/** The output that is furthest from what was expected. */
export function worstOutput(actual, expected, floor = 0) {
  return Object.entries(expected)
    .map(([name, value]) => ({ name, error: relativeError(actual[name], value, floor) }))
    .reduce((worst, next) => (next.error > worst.error ? next : worst));
}

/** How far a sound's length or its RMS is from the expected one, as a share of that. */
export function loudnessError(actual, expected) {
  const [got, wanted] = [actual, expected].map((outputs) => Object.values(outputs)[0].data);
  const rms = (samples) => Math.sqrt(samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length);
  const error = Math.max(Math.abs(got.length / wanted.length - 1), Math.abs(rms(got) / rms(wanted) - 1));
  return { name: `RMS ${rms(got)} over ${got.length} samples, not ${rms(wanted)} over ${wanted.length}`, error };
}
