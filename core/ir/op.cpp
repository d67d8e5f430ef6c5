#include "ir/op.h"

namespace onnxlens {

Op::~Op() = default;
void Op::describe(Attributes& /*attributes*/) const {}
KernelPtr Op::prepare(Preparation& /*c*/) const { return nullptr; }
std::optional<int64_t> Op::start_in_operand(const Inference& /*c*/, size_t /*result*/) const { return std::nullopt; }

OpPtr own_op(const Op* op) { return OpPtr(op); }

}  // namespace onnxlens
