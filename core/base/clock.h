#pragma once

namespace onnxlens {

/// Milliseconds on a clock that never goes back.
double now_ms();

}  // namespace onnxlens
