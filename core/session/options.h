#pragma once

#include "onnx/options.h"

namespace onnxlens {

struct ConvertOptions : ImportOptions {
  bool optimize = true;
  size_t threads = 1;
};

}  // namespace onnxlens
