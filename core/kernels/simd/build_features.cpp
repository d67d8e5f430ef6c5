#include "kernels/simd/build_features.h"

#include "kernels/simd/simd.h"

namespace onnxlens::kernels::inline simd {

bool uses_relaxed_simd() { return kIsRelaxed; }

}  // namespace onnxlens::kernels::inline simd
