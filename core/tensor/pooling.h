#pragma once

#include <cstdint>

namespace onnxlens {

enum class Pooling : uint8_t {
  Max,            ///< NaN if any tap is
  Average,        ///< over the taps inside the input
  PaddedAverage,  ///< over the taps on the input or its padding
  Sum,
};

}  // namespace onnxlens
