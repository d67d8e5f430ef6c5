#include "ops/nn/experts.h"

#include <algorithm>
#include <cstring>

#include "base/checked.h"
#include "base/work.h"
#include "ir/constant.h"

namespace onnxlens {
namespace {

constexpr size_t kRows = 0;
constexpr size_t kWeights = 1;

/// One expert's part of an operand, which has no elements if it is packed.
Tensor part_of(const Tensor& all, size_t expert) {
  return all.bytes() ? all.row(expert) : Tensor(all.type(), all.dims().slice(1), nullptr);
}

struct PreparedExpert {
  /// Variants of a program share what was packed from these, for as long as they are alive.
  std::vector<ConstantPtr> constants;
  KernelPtr kernel;
};

class ExpertProduct final : public Op {
 public:
  explicit ExpertProduct(OpPtr product) : Op("ExpertProduct"), product_(std::move(product)) {}

  void infer(Inference& c) const override {
    if (!c.ranks_known()) return c.set(0, c.element(kRows));
    const size_t choices = c.input_count() - 1;
    c.expect_rank(kRows, 2);
    c.expect_dims(choices, {c.dims(kRows)[0]});
    std::vector<Type> types(choices);
    std::vector<Operand> operands(choices);
    operands[kRows] = c.operands()[kRows];
    for (size_t i = kWeights; i < choices; ++i) {
      if (!c.has(i)) continue;
      c.expect_rank(i, 2, 3);
      if (conflict(c.dims(i)[0], c.dims(kWeights)[0])) reject("{} is for another number of experts", c.name(i));
      types[i] = c.type(i);
      types[i].dims.erase(0);
      operands[i] = {.type = &types[i], .name = c.operands()[i].name};
    }
    Inference inner(operands, c.results());
    product_->infer(inner);
  }

  void eval(Evaluation& c) const override { run(c, {}); }

  void describe(Attributes& attributes) const override { product_->describe(attributes); }

  KernelPtr prepare(Preparation& c) const override {
    if (!c.constant(kWeights)) return nullptr;
    // Holding these keeps each from being read anew for every expert.
    std::vector<Tensor> loaded;
    for (const Constant* constant : c.constants) loaded.push_back(constant ? constant->load() : Tensor());
    std::vector<PreparedExpert> experts(checked_size(c.constant(kWeights)->dims()[0]));
    const size_t choices = c.constants.size() - 1;
    for (size_t expert = 0; expert < experts.size(); ++expert) {
      Preparation inner = c;
      inner.constants[choices] = nullptr;
      for (size_t i = kWeights; i < choices; ++i) {
        const Constant* all = c.constant(i);
        inner.types[i].dims = inner.types[i].dims.slice(std::min<size_t>(1, inner.types[i].dims.size()));
        if (!all) continue;
        experts[expert].constants.push_back(all->derived(format("expert {}", expert), all->type(), all->dims().slice(1),
                                                         [all, expert] { return all->load().row(expert); }));
        inner.constants[i] = experts[expert].constants.back().get();
      }
      experts[expert].kernel = product_->prepare(inner);
      c.is_read = inner.is_read;
    }
    return make_kernel([this, experts = std::move(experts)](Evaluation& call) { run(call, experts); });
  }

 private:
  void run(Evaluation& c, std::span<const PreparedExpert> prepared) const {
    const size_t operand_count = c.input_count() - 1;
    const Dims choices = c.ints(operand_count);
    const Tensor& rows = c.input(kRows);
    const size_t row_bytes = rows.byte_size() / choices.size(), result_bytes = c.output().byte_size() / choices.size();
    const int64_t experts = c.input(kWeights).dims()[0];
    spend_work(kScalarStep * static_cast<double>(experts) * static_cast<double>(choices.size()));
    for (int64_t expert = 0; expert < experts; ++expert) {
      Dims chosen;
      for (size_t row = 0; row < choices.size(); ++row) {
        if (choices[row] == expert) chosen.push_back(row);
      }
      if (chosen.empty()) continue;
      Tensor gathered(rows.type(), {std::ssize(chosen), rows.dims()[1]});
      for (size_t i = 0; i < chosen.size(); ++i)
        std::copy_n(rows.bytes() + chosen[i] * row_bytes, row_bytes, gathered.bytes() + i * row_bytes);
      const Tensor results = multiply(c, gathered, expert, prepared.empty() ? nullptr : prepared[expert].kernel.get());
      for (size_t i = 0; i < chosen.size(); ++i)
        std::copy_n(results.bytes() + i * result_bytes, result_bytes, c.output().bytes() + chosen[i] * result_bytes);
    }
  }

  Tensor multiply(const Evaluation& c, const Tensor& rows, size_t expert, const Kernel* kernel) const {
    // The result takes the place of the choices.
    std::vector<Datum> data(c.input_count());
    std::vector<Datum*> slots(data.size());
    for (size_t i = 0; i < data.size(); ++i) {
      if (!c.has(i)) continue;
      if (i + 1 < data.size()) data[i] = i == kRows ? rows : part_of(c.input(i), expert);
      slots[i] = &data[i];
    }
    Evaluation inner(std::span(slots).first(slots.size() - 1), std::span(slots).last(1), c.environment());
    infer_and_evaluate(*product_, inner, {}, kernel);
    return inner.output();
  }

  OpPtr product_;
};

}  // namespace

OpPtr expert_product_op(OpPtr product) { return make_op<ExpertProduct>(std::move(product)); }

}  // namespace onnxlens
