#pragma once

namespace onnxlens::kernels {

/// Whether the linked kernels use relaxed SIMD.
bool uses_relaxed_simd();

}  // namespace onnxlens::kernels
