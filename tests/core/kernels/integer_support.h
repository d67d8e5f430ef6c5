#pragma once

#include <algorithm>

#include "float_support.h"
#include "kernels/int8/quantize.h"

namespace onnxlens::kernels {

using namespace int8;

inline int32_t code_value(uint8_t code, bool is_signed) { return is_signed ? static_cast<int8_t>(code) : code; }

/// Seeded codes within `spread` of the zero point, but for one in `rarity` that is the lowest or the highest code.
inline std::vector<uint8_t> random_codes(size_t count, uint32_t seed, const CodeOrigin& origin = {false, 128},
                                         int32_t spread = 128, size_t rarity = SIZE_MAX) {
  std::vector<uint8_t> codes;
  codes.reserve(count);
  for (const float x : random_floats(count, seed)) {
    int32_t code = origin.unsigned_zero_point() + static_cast<int32_t>(x * static_cast<float>(spread + 1));
    if (codes.size() % rarity == rarity - 1) code = x < 0 ? 0 : 255;
    codes.push_back(std::clamp(code, 0, 255) ^ origin.sign_flip());
  }
  return codes;
}

inline uint8_t plain_round(float scaled, const CodeRange& range) {
  const double code = std::fmin(std::fmax(std::nearbyint(scaled) + range.zero_point, range.lowest), range.highest);
  return static_cast<uint8_t>(static_cast<int32_t>(code));
}

}  // namespace onnxlens::kernels
