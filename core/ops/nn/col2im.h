#pragma once

#include "ops/nn/window.h"

namespace onnxlens {

/// (columns, image shape, block shape): adds up windows where they lie in a channels-first image.
OpPtr col2im_op(WindowOptions window);

}  // namespace onnxlens
