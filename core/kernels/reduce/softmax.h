#pragma once

#include <cstddef>

// `out` may be `in`. A row that holds a NaN, or nothing but minus infinity, becomes NaN.
namespace onnxlens::kernels::reduce {

/// Serial.
void softmax_row(const float* in, float* out, size_t length);

void softmax(const float* in, float* out, size_t rows, size_t length);
void log_softmax(const float* in, float* out, size_t rows, size_t length);

// The steps of a softmax, all serial.
float row_max(const float* in, size_t length);
/// Writes exp(in - max) and returns its sum. No element may exceed `max`.
float exp_row(const float* in, float* out, size_t length, float max);
/// out = in * scale + shift.
void scale_row(const float* in, float* out, size_t length, float scale, float shift = 0);

}  // namespace onnxlens::kernels::reduce
