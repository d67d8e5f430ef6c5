#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/dialect.h"
#include "tensor/element_type.h"

namespace onnxlens {

/// A size if `size` is not negative, else the symbol `symbol`, or unknown if that is empty.
struct DimOption {
  int64_t size = -1;
  std::string symbol;
};

/// As in the JavaScript API. Names may be ONNX's or respelled; one that matches nothing is an error.
struct ImportOptions {
  struct Shape {
    std::string input;
    std::vector<DimOption> dims;
  };
  struct Symbol {
    std::string name;
    int64_t size;
  };
  struct Dtype {
    /// Empty for every input.
    std::string input;
    ElementType type;
  };

  std::vector<Shape> shapes;
  std::vector<Symbol> dims;
  std::vector<Dtype> dtypes;
  std::optional<int64_t> opset;
  bool keep_params_as_inputs = false;
  Dialect dialect = Dialect::Onnx;
  std::vector<std::string> last_position;
};

/// An input or output of a model that is cut out of another.
struct BoundaryValue {
  std::string name;
  ElementType type;
  std::vector<DimOption> dims;
};

}  // namespace onnxlens
