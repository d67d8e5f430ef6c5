#include "kernels/sequence/rotary.h"

#include "kernels/simd/simd.h"

namespace onnxlens::kernels::sequence {

template <class T>
void rotate_row(const Rotation& rotation, const T* in, const T* cos, const T* sin, T* out) {
  const size_t step = rotation.interleaved ? 2 : 1;
  const size_t partner = rotation.interleaved ? 1 : rotation.pairs;
  const size_t table_step = rotation.per_element ? step : 1;
  const size_t table_partner = rotation.per_element ? partner : 0;
  size_t pair = 0;
  if constexpr (sizeof(T) == sizeof(float)) {
    for (; step == 1 && pair + 4 <= rotation.pairs; pair += 4) {
      const v128_t x = wasm_v128_load(in + pair);
      const v128_t y = wasm_v128_load(in + pair + partner);
      const auto times = [pair](v128_t a, const T* table) { return wasm_f32x4_mul(a, wasm_v128_load(table + pair)); };
      wasm_v128_store(out + pair, wasm_f32x4_sub(times(x, cos), times(y, sin)));
      wasm_v128_store(out + pair + partner,
                      wasm_f32x4_add(times(y, cos + table_partner), times(x, sin + table_partner)));
    }
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (; pair < rotation.pairs; ++pair) {
    const size_t at = pair * step;
    const size_t entry = pair * table_step;
    out[at] = in[at] * cos[entry] - in[at + partner] * sin[entry];
    out[at + partner] = in[at + partner] * cos[entry + table_partner] + in[at] * sin[entry + table_partner];
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 2 * rotation.pairs; i < rotation.length; ++i) out[i] = in[i];
}

template void rotate_row(const Rotation&, const float*, const float*, const float*, float*);
template void rotate_row(const Rotation&, const double*, const double*, const double*, double*);

}  // namespace onnxlens::kernels::sequence
