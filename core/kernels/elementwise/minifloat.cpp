#include "kernels/elementwise/minifloat.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace onnxlens::kernels::elementwise {
namespace {

constexpr uint32_t kAbsent = UINT32_MAX;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr uint32_t kPowerNan = 0xff;
constexpr int kPowerBias = 127;

struct Format {
  int mantissa_bits;
  int bias;
  uint32_t sign;
  /// Codes without the sign.
  uint32_t largest;
  uint32_t infinity;
  /// Equal to `sign` in the formats whose only NaN takes the place of negative zero.
  uint32_t nan;
};

Format format_of(ElementType type) {
  switch (type) {
    case ElementType::Float16: return {10, 15, 0x8000, 0x7bff, 0x7c00, 0x7e00};
    case ElementType::Bfloat16: return {7, 127, 0x8000, 0x7f7f, 0x7f80, 0x7fc0};
    case ElementType::Float8e4m3fn: return {3, 7, 0x80, 0x7e, kAbsent, 0x7f};
    case ElementType::Float8e4m3fnuz: return {3, 8, 0x80, 0x7f, kAbsent, 0x80};
    case ElementType::Float8e5m2: return {2, 15, 0x80, 0x7b, 0x7c, 0x7e};
    case ElementType::Float8e5m2fnuz: return {2, 16, 0x80, 0x7f, kAbsent, 0x80};
    default: return {1, 1, 0x8, 0x7, kAbsent, kAbsent};
  }
}

uint32_t encode_power_of_two(double value, CastOptions options) {
  if (std::isnan(value)) return kPowerNan;
  if (value == 0) return options.saturate ? 0 : kPowerNan;
  if (std::isinf(value)) return options.saturate ? kPowerNan - 1 : kPowerNan;
  int exponent = 0;
  const double fraction = 2 * std::frexp(std::fabs(value), &exponent);
  const bool rounds_up = (options.rounding == CastOptions::Rounding::Up && fraction > 1) ||
                         (options.rounding == CastOptions::Rounding::Nearest && fraction >= 1.5);
  const int code = exponent - 1 + kPowerBias + (rounds_up ? 1 : 0);
  const int clamped = std::clamp(code, 0, static_cast<int>(kPowerNan) - 1);
  return code == clamped || options.saturate ? clamped : kPowerNan;
}

}  // namespace

float decode_minifloat(ElementType type, uint32_t bits) {
  if (type == ElementType::Float8e8m0)
    return bits == kPowerNan ? kNan : std::ldexp(1.0F, static_cast<int>(bits) - kPowerBias);
  const Format format = format_of(type);
  const uint32_t code = bits & (format.sign - 1);
  float magnitude = std::numeric_limits<float>::infinity();
  if (code != format.infinity) {
    if (code > format.largest || bits == format.nan) return kNan;
    const uint32_t one = 1U << format.mantissa_bits;
    const int exponent = static_cast<int>(code >> format.mantissa_bits);
    const uint32_t mantissa = (code & (one - 1)) | (exponent > 0 ? one : 0);
    magnitude = std::ldexp(static_cast<float>(mantissa), std::max(exponent, 1) - format.bias - format.mantissa_bits);
  }
  return (bits & format.sign) != 0 ? -magnitude : magnitude;
}

uint32_t encode_minifloat(ElementType type, double value, CastOptions options) {
  if (type == ElementType::Float8e8m0) return encode_power_of_two(value, options);
  const Format format = format_of(type);
  const uint32_t sign = std::signbit(value) ? format.sign : 0;
  // float4e2m1 has no NaN; the reference implementation gives a zero of the other sign.
  if (std::isnan(value)) return format.nan == kAbsent ? sign ^ format.sign : sign | format.nan;

  uint32_t code = format.largest + 1;
  if (std::isfinite(value)) {
    // Counting steps from zero lets a mantissa that rounds up carry into the exponent.
    const int exponent = std::max(value == 0 ? -format.bias : std::ilogb(value), 1 - format.bias);
    const double steps = std::nearbyint(std::ldexp(std::fabs(value), format.mantissa_bits - exponent));
    code = (static_cast<uint32_t>(exponent + format.bias - 1) << format.mantissa_bits) + static_cast<uint32_t>(steps);
  }
  if (code > format.largest) {
    const bool saturates = format.nan == kAbsent || (options.saturate && traits(type).bits == 8);
    if (saturates) return sign | format.largest;
    return sign | (format.infinity != kAbsent ? format.infinity : format.nan);
  }
  return code == 0 && format.nan == format.sign ? 0 : sign | code;
}

}  // namespace onnxlens::kernels::elementwise
