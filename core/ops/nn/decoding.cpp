#include "ops/nn/decoding.h"

#include <utility>

namespace onnxlens {
namespace {

constexpr size_t kLengthAxis = 2;
/// A shorter past is as quickly copied.
constexpr int64_t kShortestGrownPast = 16;

class LastPosition final : public Op {
 public:
  LastPosition() : Op(OpKind::LastPosition, "LastPosition") {}

  void infer(Inference& c) const override {
    c.expect_rank(0, 2, SIZE_MAX);
    if (!c.has_rank(0)) return c.set(0, c.element(0));
    Dims dims = c.dims(0);
    if (std::exchange(dims[dims.size() - 2], 1) == 0) reject("lastPosition needs at least one position");
    c.set(0, c.element(0), dims);
  }

  void eval(Evaluation& c) const override {
    const Tensor& data = c.input(0);
    const size_t row = static_cast<size_t>(data.dims().back()) * element_size(data.type());
    const auto length = static_cast<size_t>(data.dims()[data.rank() - 2]);
    for (size_t at = 0; at < c.output().byte_size(); at += row)
      std::memcpy(c.output().bytes() + at, data.bytes() + (at + row) * length - row, row);
  }
};

class GrowingConcat final : public Op {
 public:
  explicit GrowingConcat(OpPtr concat) : Op("Concat", kReadsGrowingCaches | kGrowsCache), concat_(std::move(concat)) {}

  void infer(Inference& c) const override { concat_->infer(c); }

  void eval(Evaluation& c) const override {
    if (grow_kept_cache(c)) return;
    allocate_dense_cache(c);
    concat_->eval(c);
  }

  void describe(Attributes& attributes) const override {
    concat_->describe(attributes);
    attributes.flag("grows", true);
  }

 private:
  OpPtr concat_;
};

}  // namespace

bool grow_kept_cache(const Evaluation& c) {
  const Datum& past = c.datum(0);
  // An empty operand of Concat may have any shape.
  if (c.input(1).size() == 0 || past.outline().size() == 0) return false;
  const bool is_in_arena = c.output().bytes() && !c.output().owner();
  // Attention reads only float32 as it is.
  if (!past.is_kept() || past.outline().type() != ElementType::Float32 || is_in_arena ||
      past.outline().dims()[kLengthAxis] < kShortestGrownPast) {
    return false;
  }
  const Tensor& entries = c.input(1);
  // Any memory that was set aside for a dense result goes first.
  *c.outputs()[0] = Datum();
  *c.outputs()[0] = past.grown(entries);
  return true;
}

void allocate_dense_cache(const Evaluation& c) {
  Tensor& result = c.output();
  if (!result.bytes()) result = Tensor(result.type(), result.dims());
}

OpPtr last_position_op() { return make_op<LastPosition>(); }

OpPtr growing_concat_op(OpPtr concat) { return make_op<GrowingConcat>(std::move(concat)); }

}  // namespace onnxlens
