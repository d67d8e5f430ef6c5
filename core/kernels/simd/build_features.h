#pragma once

namespace onnxlens::kernels::inline simd {

/// Whether the linked kernels use relaxed SIMD.
bool uses_relaxed_simd();

}  // namespace onnxlens::kernels::inline simd
