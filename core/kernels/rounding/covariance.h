#pragma once

#include <cstddef>
#include <cstdint>

// How a layer's inputs vary together, which says how far one weight can make up for the rounding of another.
namespace onnxlens::kernels::rounding {

/// Adds XᵀX to the upper triangle of `sums[size, size]`, where X has `count` rows that are `stride` floats apart.
void add_covariance(const float* rows, size_t count, size_t stride, size_t size, float* sums);

/// Replaces the `sums` of `observations` rows by their damped Cholesky factor, with the inputs in `order`: from the
/// weakest to the strongest. The factor is upper triangular, and each row is divided by its diagonal element, which
/// itself stays. Returns false if the sums are all zero or not finite.
bool factorize(float* sums, size_t size, size_t observations, uint32_t* order);

}  // namespace onnxlens::kernels::rounding
