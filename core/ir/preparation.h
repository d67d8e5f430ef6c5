#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "ir/type.h"

namespace onnxlens {

class Constant;

/// Which algorithms a kernel may choose from.
enum class Algorithms : uint8_t {
  /// Those that do the arithmetic as the operator defines it.
  Direct,
  /// Also those that round differently or spread a NaN to its neighbours, such as Winograd's.
  Fastest,
};

/// What `Op::prepare` sees, once for each node when a program is compiled.
struct Preparation {
  /// Null unless the operand is present and constant.
  const Constant* constant(size_t operand) const { return operand < constants.size() ? constants[operand] : nullptr; }

  /// Packs a constant operand. Variants of a program share the result, so `key` must name all else that `pack` reads.
  /// From then on the operand has a type and dims but no elements, in `infer` and `eval` alike.
  Tensor pack(size_t operand, const std::string& key, FunctionRef<Tensor(const Tensor&)> pack);

  Algorithms algorithms = Algorithms::Direct;
  /// For each operand: its type as known at import, and whether `eval` will still read its elements.
  std::vector<Type> types;
  std::vector<const Constant*> constants;
  std::vector<uint8_t> is_read;
};

}  // namespace onnxlens
