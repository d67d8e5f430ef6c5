// The exports of onnxlens-rounding.wasm, which only `onnxlens/edit` loads. It has no glue, so all are plain functions.
#include <emscripten/emscripten.h>

#include "kernels/rounding/covariance.h"
#include "kernels/rounding/weights.h"

namespace rounding = onnxlens::kernels::rounding;

extern "C" {

EMSCRIPTEN_KEEPALIVE void add_covariance(const float* rows, size_t count, size_t stride, size_t size, float* sums) {
  rounding::add_covariance(rows, count, stride, size, sums);
}

EMSCRIPTEN_KEEPALIVE bool factorize(float* sums, size_t size, size_t observations, uint32_t* order) {
  return rounding::factorize(sums, size, observations, order);
}

EMSCRIPTEN_KEEPALIVE void choose_scales(const float* values, size_t rows, size_t depth, size_t block_size, size_t bits,
                                        const float* importance, float* scales) {
  rounding::choose_scales({values, rows, depth, block_size, bits}, importance, scales);
}

EMSCRIPTEN_KEEPALIVE double round_to_nearest(const float* values, size_t rows, size_t depth, size_t block_size,
                                             size_t bits, const float* scales, uint8_t* quantized) {
  return rounding::round_to_nearest({values, rows, depth, block_size, bits}, scales, quantized);
}

EMSCRIPTEN_KEEPALIVE double round_with_feedback(const float* values, size_t rows, size_t depth, size_t block_size,
                                                size_t bits, const float* scales, size_t first, size_t size,
                                                const float* factor, const uint32_t* order, uint8_t* quantized) {
  return rounding::round_with_feedback({values, rows, depth, block_size, bits}, scales, {first, size, factor, order},
                                       quantized);
}
}
