#pragma once

#include <cstddef>
#include <cstdint>

#include "tensor/functions.h"

// Elementwise work on codes: the integers of a quantised tensor, one a byte, signed or not.
namespace onnxlens::kernels::int8 {

/// How to read codes. The zero point is one of them.
struct CodeOrigin {
  bool is_signed = false;
  int32_t zero_point = 0;

  /// XOR with this moves signed codes, in order, onto 0..255.
  uint8_t sign_flip() const { return is_signed ? 0x80 : 0; }
  int32_t unsigned_zero_point() const { return zero_point + sign_flip(); }
};

/// How to write codes: round, halves to even, add the zero point and clamp. NaN becomes the lowest code.
struct CodeRange {
  int32_t zero_point = 0;
  int32_t lowest = 0;
  int32_t highest = 255;
};

struct FloatRange {
  float lowest = 0;
  float highest = 0;
};

/// The least range that holds zero and every value but NaN.
FloatRange range_with_zero(const float* values, size_t count);

void quantize(const float* values, size_t count, float scale, const CodeRange& range, uint8_t* codes);

/// Runs on the calling thread alone, so a parallel task may use it.
void dequantize_run(const uint8_t* codes, size_t count, float scale, const CodeOrigin& origin, float* values);
void dequantize(const uint8_t* codes, size_t count, float scale, const CodeOrigin& origin, float* values);

/// `table` has an entry for each of the 256 bytes.
void look_up(const uint8_t* codes, size_t count, const uint8_t* table, uint8_t* results);

struct QuantizedOperand {
  const uint8_t* codes;
  float scale;
  CodeOrigin origin;
};

/// Dequantises, adds or multiplies, and quantises, in one pass. `b` has `period` codes and repeats along `a`, whose
/// `count` is a multiple of that.
void quantized_binary(BinaryFunction function, const QuantizedOperand& a, size_t count, const QuantizedOperand& b,
                      size_t period, float scale, const CodeRange& range, uint8_t* results);

}  // namespace onnxlens::kernels::int8
