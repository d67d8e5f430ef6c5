#include "ir/op.h"

namespace onnxlens {

Op::~Op() = default;
void Op::describe(Attributes& /*attributes*/) const {}
KernelPtr Op::prepare(Preparation& /*c*/) const { return nullptr; }

OpPtr own_op(const Op* op) { return OpPtr(op); }

}  // namespace onnxlens
