#include "session/operators.h"

#include "onnx/operators.h"

namespace onnxlens {

std::string supported_operators() { return onnx::describe_converters(); }

}  // namespace onnxlens
