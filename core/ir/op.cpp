#include "ir/op.h"

namespace onnxlens {

Attributes& Attributes::add(const char* name, const FormatArg& value) {
  entries.emplace_back(name, value.text());
  return *this;
}

Attributes& Attributes::flag(const char* name, bool set) { return set ? add(name, "true") : *this; }

Op::~Op() = default;
void Op::describe(Attributes& /*attributes*/) const {}
OpPtr Op::prepare(Preparation& /*c*/) const { return nullptr; }

OpPtr own_op(const Op* op) { return OpPtr(op); }

}  // namespace onnxlens
