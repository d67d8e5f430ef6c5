#pragma once

#include <string>
#include <vector>

#include "onnx/model_file.h"

namespace onnxlens::onnx {

struct UnsupportedOperator {
  std::string op;
  std::string domain;
  int64_t version;
  /// For one inside a function, the nodes that call it.
  std::vector<std::string> nodes;
  std::string reason;
};

/// The operators that the model uses and no converter handles. A domain that is only imported does not count.
std::vector<UnsupportedOperator> find_unsupported(const ModelFile& file, const Opsets& opsets);

/// Fails with one message that lists them all, if there are any.
void refuse_unsupported(const std::vector<UnsupportedOperator>& operators);

}  // namespace onnxlens::onnx
