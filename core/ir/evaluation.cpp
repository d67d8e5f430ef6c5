#include "ir/evaluation.h"

#include <algorithm>

#include "ir/convert.h"
#include "ir/op.h"

namespace onnxlens {
namespace {

bool holds_narrow_floats(const Datum* datum) {
  return datum && datum->kind() == DatumKind::Tensor && is_narrow_float(datum->outline().type());
}

bool is_empty_tensor(const Datum* datum) { return datum->kind() == DatumKind::Tensor && datum->tensor().size() == 0; }

/// Done ahead, since an operator may first look at an operand inside a parallel-for.
void copy_out_caches(const Op& op, const Evaluation& c) {
  if (op.has(Op::kReadsGrowingCaches)) return;
  for (Datum* input : c.inputs()) {
    if (input && input->kind() == DatumKind::Tensor) input->tensor();
  }
}

void run(const Op& op, Evaluation& c, const Kernel* kernel) { kernel ? kernel->run(c) : op.eval(c); }

void evaluate_widened(const Op& op, const Evaluation& c, const Kernel* kernel) {
  std::vector<Datum*> all(c.inputs().begin(), c.inputs().end());
  for (Datum* output : c.outputs()) all.push_back(output);
  std::vector<Datum> wide(all.size());
  for (size_t i = 0; i < all.size(); ++i) {
    if (!holds_narrow_floats(all[i])) continue;
    const Tensor& narrow = all[i]->tensor();
    if (i >= c.input_count()) {
      wide[i] = Tensor(ElementType::Float32, narrow.dims());
    } else {
      // A packed operand has no elements.
      wide[i] = narrow.bytes() ? converted(narrow, ElementType::Float32)
                               : Tensor(ElementType::Float32, narrow.dims(), nullptr);
    }
    all[i] = &wide[i];
  }
  Evaluation widened(std::span(all).first(c.input_count()), std::span(all).subspan(c.input_count()), c.environment());
  run(op, widened, kernel);
  for (size_t i = 0; i < c.output_count(); ++i) {
    if (holds_narrow_floats(c.outputs()[i]) && widened.outputs()[i] != c.outputs()[i]) {
      convert_into(widened.output(i), c.output(i));
    }
  }
}

}  // namespace

const Datum& Evaluation::datum(size_t operand) const {
  if (!has(operand)) reject("input {} is missing", operand);
  return *inputs_[operand];
}

const Tensor& Evaluation::input(size_t operand) const { return datum(operand).tensor(); }

Dims Evaluation::ints(size_t operand) const { return ints_of(input(operand)); }

Tensor& Evaluation::output(size_t result) const {
  if (result >= outputs_.size() || outputs_[result]->kind() != DatumKind::Tensor) {
    reject("the shape of output {} does not follow from these inputs", result);
  }
  return outputs_[result]->tensor();
}

Tensor Evaluation::allocate(size_t result, ElementType type, Dims dims) const {
  if (result < outputs_.size() && outputs_[result]->kind() == DatumKind::Tensor) {
    const Tensor& planned = output(result);
    if (planned.type() == type && planned.dims() == dims) return planned;
  }
  Tensor tensor(type, std::move(dims));
  set_output(result, tensor);
  return tensor;
}

void Evaluation::set_output(size_t result, const Datum& datum) const {
  if (result >= outputs_.size()) return;
  if (outputs_[result]->kind() != DatumKind::Tensor) {
    *outputs_[result] = datum.retained();
    return;
  }
  Tensor& planned = output(result);
  const Tensor& given = datum.tensor();
  if (planned.type() != given.type() || planned.dims() != given.dims()) {
    reject("output {} is {} where {} was inferred", result, given, planned);
  }
  planned.assign(given.bytes());
}

void evaluate(const Op& op, Evaluation& c, const Kernel* kernel) {
  if (std::ranges::all_of(c.outputs(), is_empty_tensor)) return;
  copy_out_caches(op, c);
  if (op.has(Op::kWidensFloats) &&
      (std::ranges::any_of(c.inputs(), holds_narrow_floats) || std::ranges::any_of(c.outputs(), holds_narrow_floats))) {
    return evaluate_widened(op, c, kernel);
  }
  run(op, c, kernel);
}

void infer_and_evaluate(const Op& op, Evaluation& c, std::span<const std::string* const> names, const Kernel* kernel) {
  copy_out_caches(op, c);
  std::vector<Type> types(c.input_count());
  std::vector<Operand> operands(c.input_count());
  for (size_t i = 0; i < c.input_count(); ++i) {
    if (!c.has(i)) continue;
    types[i] = Type::of(c.datum(i));
    const bool has_elements = c.datum(i).kind() == DatumKind::Tensor && c.datum(i).outline().bytes();
    operands[i] = {.type = &types[i],
                   .tensor = has_elements ? &c.input(i) : nullptr,
                   .name = i < names.size() ? names[i] : nullptr};
  }
  std::vector<Inferred> results(c.output_count());
  Inference inference(operands, results);
  op.infer(inference);

  for (size_t i = 0; i < results.size(); ++i) {
    const Type& type = results[i].type;
    Datum& output = *c.outputs()[i];
    if (op.has(Op::kView)) {
      output = type.is_complete() ? Datum(c.input(0).reshaped(type.dims)) : c.datum(0);
      return;
    }
    output = type.is_complete() && !op.has(Op::kSetsOutputs) ? Datum(Tensor(type.element, type.dims)) : Datum();
  }
  evaluate(op, c, kernel);
}

Tensor apply(const Op& op, std::initializer_list<Tensor> operands) {
  std::vector<Datum> inputs(operands.begin(), operands.end());
  std::vector<Datum*> pointers;
  for (Datum& input : inputs) pointers.push_back(input.tensor() ? &input : nullptr);
  Datum result;
  Datum* const output = &result;
  Environment environment;
  Evaluation c(pointers, {&output, 1}, environment);
  infer_and_evaluate(op, c);
  return result.tensor().type() == ElementType::String ? result.tensor().detached() : result.tensor();
}

}  // namespace onnxlens
