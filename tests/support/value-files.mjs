// Writes .npy and trace files by their parts, so that tests can get any part wrong.

export function npyFile(descr, fortran, shape, bytes) {
  const header = `{'descr': '${descr}', 'fortran_order': ${fortran}, 'shape': ${shape}, }\n`;
  return Buffer.concat([
    Buffer.from('\x93NUMPY\x01\x00', 'latin1'),
    Buffer.from(Uint16Array.of(header.length).buffer),
    Buffer.from(header),
    Buffer.from(bytes),
  ]);
}

export function splitTrace(file) {
  const end = 16 + Buffer.from(file).readUInt32LE(12);
  return { header: JSON.parse(Buffer.from(file.subarray(16, end)).toString()), data: file.subarray(end) };
}

/** `header` is the description, or its JSON. */
export function joinTrace({ header, data }) {
  const json = Buffer.from(typeof header === 'string' ? header : JSON.stringify(header));
  return Buffer.concat([Buffer.from('ONNXTRCE'), Buffer.from(Uint32Array.of(1, json.length).buffer), json, data]);
}
