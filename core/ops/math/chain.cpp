#include "ops/math/chain.h"

#include <algorithm>

#include "ops/math/cast.h"
#include "ops/math/elementwise.h"

namespace onnxlens {
namespace {

constexpr size_t kMostOperands = ElementStep::kMostOperands;

class Chain final : public Op {
 public:
  explicit Chain(std::vector<ChainStep> links) : Op("Elementwise", kElementwise | kInPlace), links_(std::move(links)) {
    for (const ChainStep& link : links_) steps_.push_back(link.step);
  }

  /// Element types were checked when the steps were nodes. Shapes may be known only now.
  void infer(Inference& c) const override {
    if (!c.ranks_known()) return c.set(0, steps_.back().type);
    std::vector<Dims> results(steps_.size());
    const auto dims_of = [&](size_t input) -> const Dims& {
      return input < kMostOperands ? c.dims(input) : results[input - kMostOperands];
    };
    for (size_t i = 0; i < steps_.size(); ++i) {
      results[i] = dims_of(steps_[i].inputs[0]);
      try {
        for (size_t k = 1; k < steps_[i].input_count(); ++k)
          results[i] = broadcast_dims(results[i], dims_of(steps_[i].inputs[k]));
      } catch (const Error& error) {
        blame(error, links_[i].source);
      }
    }
    c.set(0, steps_.back().type, std::move(results.back()));
  }

  void eval(Evaluation& c) const override { evaluate_steps(steps_, c); }

  void describe(Attributes& attributes) const override {
    std::vector<std::string> names;
    for (const ChainStep& link : links_) names.emplace_back(link.name);
    attributes.add("steps", join(names, "+"));
  }

 private:
  std::vector<ChainStep> links_;
  std::vector<ElementStep> steps_;
};

bool holds_numbers(const Value* value) {
  const ElementType type = value->type.element;
  return value->type.kind == TypeKind::Tensor && (is_float(type) || is_integer(type) || type == ElementType::Bool);
}

}  // namespace

std::optional<ChainStep> as_chain_step(const Node& node) {
  using enum ElementStep::Kind;
  if (!node.op->has(Op::kElementwise) || node.outputs.size() != 1 || !holds_numbers(node.output())) return std::nullopt;
  if (!std::ranges::all_of(node.inputs, [](const Value* input) { return input && holds_numbers(input); }))
    return std::nullopt;
  ElementStep step{Select, node.output()->type.element};
  if (const auto* unary = node.as<onnxlens::Unary>()) {
    step.kind = Unary;
    step.activation = unary->activation;
  } else if (const auto* cast = node.as<onnxlens::Cast>()) {
    step.kind = Cast;
    step.cast = cast->options;
  } else if (const auto* binary = node.as<onnxlens::Binary>()) {
    // An integer divisor must be checked for zeros, which a chain does not do.
    if (divides(binary->function) && is_integer(step.type)) return std::nullopt;
    step.kind = Binary;
    step.function = binary->function;
  } else if (!node.is(OpKind::Where)) {
    return std::nullopt;
  }
  return ChainStep{step, node.op->name(), node.sources.empty() ? nullptr : node.sources.front()};
}

OpPtr chain_op(std::vector<ChainStep> steps) { return make_op<Chain>(std::move(steps)); }

}  // namespace onnxlens
