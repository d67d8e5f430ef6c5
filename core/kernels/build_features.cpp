#include "kernels/build_features.h"

namespace onnxlens::kernels {

bool uses_relaxed_simd() {
#ifdef __wasm_relaxed_simd__
  return true;
#else
  return false;
#endif
}

}  // namespace onnxlens::kernels
