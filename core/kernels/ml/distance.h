#pragma once

#include <cstddef>

namespace onnxlens::kernels::ml {

/// `out[r, p]` is the squared distance from row r of `x` [rows, features] to column p of `points` [features, count].
/// It subtracts before it squares: expanding the square into a matrix product would cancel for nearby points.
void squared_distances(const float* x, size_t rows, size_t features, const float* points, size_t count, float* out);

}  // namespace onnxlens::kernels::ml
