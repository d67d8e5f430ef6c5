#include "ir/preparation.h"

#include "ir/constant.h"

namespace onnxlens {

Tensor Preparation::pack(size_t operand, const std::string& key, FunctionRef<Tensor(const Tensor&)> pack) {
  is_read[operand] = 0;
  return constants[operand]->packed(key, pack);
}

}  // namespace onnxlens
