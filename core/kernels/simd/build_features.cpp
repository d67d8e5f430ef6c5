#include "kernels/simd/build_features.h"

namespace onnxlens::kernels::inline simd {

bool uses_relaxed_simd() {
#ifdef __wasm_relaxed_simd__
  return true;
#else
  return false;
#endif
}

}  // namespace onnxlens::kernels::inline simd
