// Asks the host which SIMD instructions it knows.

const moduleHeader = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];

/** Validates a module whose one function applies a SIMD instruction to `operands` vectors. */
function hasInstruction(operands: number, ...opcode: number[]): boolean {
  const zeroVector = [0x41, 0, 0xfd, 0x0f];
  const body = [0, ...Array.from({ length: operands }, () => zeroVector).flat(), 0xfd, ...opcode, 0x1a, 0x0b];
  const start = [...moduleHeader, 1, 4, 1, 0x60, 0, 0, 3, 2, 1, 0];
  return WebAssembly.validate(Uint8Array.of(...start, 10, body.length + 2, 1, body.length, ...body));
}

export function hasSimd(): boolean {
  const v128Not = 0x4d;
  return 'WebAssembly' in globalThis && hasInstruction(1, v128Not);
}

/**
 * How many operands each relaxed instruction takes, from opcode 0x100 on: swizzle, four truncations, four
 * multiply-adds, four lane selections, four minima and maxima, the Q15 product and the two dot products.
 */
const relaxedOperands = [2, 1, 1, 1, 1, 3, 3, 3, 3, 3, 3, 3, 3, 2, 2, 2, 2, 2, 2, 3];

/** All of the instructions are tried, since WebKit has had the multiply-adds without the dot products. */
export function hasRelaxedSimd(): boolean {
  // In LEB128, 0x100 + index is these two bytes.
  return relaxedOperands.every((operands, index) => hasInstruction(operands, 0x80 + index, 0x02));
}

/**
 * Older versions of V8, such as Node 22's, move loads ahead of the arithmetic and run out of registers. The compiler that
 * ended this came at about the same time as 64-bit tables, which can be asked for. Only speed depends on the answer.
 */
export function keepsLoadsInPlace(): boolean {
  const tableSection = [4, 4, 1, 0x70, 4, 0];
  return WebAssembly.validate(Uint8Array.of(...moduleHeader, ...tableSection));
}
