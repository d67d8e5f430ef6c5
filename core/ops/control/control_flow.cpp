#include "ops/control/control_flow.h"

#include <algorithm>

#include "ir/control.h"
#include "ir/convert.h"
#include "ops/control/sequence.h"
#include "ops/shape/transpose.h"

namespace onnxlens {
namespace {

using Data = std::vector<Datum>;

/// Room for what the interpreter adds to a call, so that a step does not regrow its arguments.
constexpr size_t kUsualCaptures = 4;

bool is_true(const Tensor& condition) {
  if (condition.type() != ElementType::Bool || condition.size() != 1) {
    reject("the condition is {}, but must be a single bool", condition);
  }
  return *condition.data<uint8_t>() != 0;
}

Data operands_of(const Evaluation& c, size_t first, size_t count) {
  Data operands(count);
  for (size_t i = 0; i < count; ++i) operands[i] = c.datum(first + i);
  return operands;
}

std::nullopt_t finish(const Evaluation& c, const Data& outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) c.set_output(i, outputs[i]);
  return std::nullopt;
}

Tensor stacked(Data parts, const ScanAxis& scan) {
  if (scan.reversed) std::ranges::reverse(parts);
  if (!parts.empty()) return joined(parts, scan.axis, true);
  if (scan.part.element == ElementType::Unknown) reject("it took no steps, and a scan output declares no type");
  Dims dims = scan.part.dims;
  for (int64_t& dim : dims) dim = std::max<int64_t>(dim, 0);
  dims.insert(scan.part.has_rank ? normalize_axis(scan.axis, dims.size() + 1) : 0, 0);
  return {scan.part.element, dims};
}

/// What a loop has carried and collected so far.
class Progress {
 public:
  Progress(const LoopLayout& layout, Data initial)
      : layout_(&layout), carried_(std::move(initial)), collected_(layout.outputs.size()) {}

  const Data& carried() const { return carried_; }

  void record(std::span<Datum> results) {
    for (size_t i = 0; i < carried_.size(); ++i) carried_[i] = std::move(results[i]);
    for (size_t i = 0; i < collected_.size(); ++i) collected_[i].push_back(std::move(results[carried_.size() + i]));
  }

  Data outputs() {
    Data outputs = std::move(carried_);
    for (size_t i = 0; i < collected_.size(); ++i) {
      outputs.push_back(stacked(std::move(collected_[i]), layout_->outputs[i]));
    }
    return outputs;
  }

 private:
  const LoopLayout* layout_;
  Data carried_;
  std::vector<Data> collected_;
};

class If final : public ControlOp {
 public:
  explicit If(std::vector<Type> results) : ControlOp("If", std::move(results)) {}
  std::unique_ptr<Control> start(Evaluation& /*c*/) const override { return std::make_unique<Choice>(); }

 private:
  struct Choice final : Control {
    std::optional<RegionCall> next(Evaluation& c, Data results) override {
      if (std::exchange(is_made, true)) return finish(c, results);
      return RegionCall{is_true(c.input(0)) ? 0U : 1U, {}};
    }
    bool is_made = false;
  };
};

class Apply final : public ControlOp {
 public:
  explicit Apply(const Type& result) : ControlOp("Apply", {result}) {}
  std::unique_ptr<Control> start(Evaluation& /*c*/) const override { return std::make_unique<Once>(); }

 private:
  class Once final : public Control {
    std::optional<RegionCall> next(Evaluation& c, Data results) override {
      if (results.empty()) return RegionCall{0, {c.datum(0)}};
      const Tensor& given = c.input(0);
      const Tensor& result = results[0].tensor();
      if (result.type() != given.type() || result.dims() != given.dims()) {
        reject("a modifier turned {} into {}, but must keep the type and shape", given, result);
      }
      c.set_output(0, result);
      return std::nullopt;
    }
  };
};

class Loop final : public ControlOp {
 public:
  Loop(std::vector<Type> results, LoopLayout layout, Dims number_dims, Dims condition_dims)
      : ControlOp("Loop", std::move(results)),
        layout_(std::move(layout)),
        number_dims_(std::move(number_dims)),
        condition_dims_(std::move(condition_dims)) {}
  std::unique_ptr<Control> start(Evaluation& c) const override { return std::make_unique<Steps>(*this, c); }

 private:
  struct Steps final : Control {
    Steps(const Loop& op, const Evaluation& c)
        : op(&op),
          progress(op.layout_, operands_of(c, 2, op.layout_.carried)),
          truth(scalar_tensor(ElementType::Bool, 1).reshaped(op.condition_dims_)),
          limit(c.has(0) ? int_of(c.input(0)) : INT64_MAX),
          goes_on(!c.has(1) || is_true(c.input(1))) {}

    std::optional<RegionCall> next(Evaluation& c, Data results) override {
      if (step > 0) {
        goes_on = is_true(results.front().tensor());
        progress.record(std::span(results).subspan(1));
      }
      if (!goes_on || step >= limit) return finish(c, progress.outputs());
      RegionCall call;
      call.arguments.reserve(2 + progress.carried().size() + kUsualCaptures);
      call.arguments.push_back(Tensor::copy_of(ElementType::Int64, op->number_dims_, &step));
      call.arguments.push_back(truth);
      for (const Datum& value : progress.carried()) call.arguments.push_back(value);
      ++step;
      return call;
    }

    const Loop* op;
    Progress progress;
    Tensor truth;
    int64_t step = 0;
    int64_t limit;
    bool goes_on;
  };

  LoopLayout layout_;
  Dims number_dims_;
  Dims condition_dims_;
};

/// The size of the first axis, which these tensors must share.
int64_t shared_length(const Data& tensors, const char* what) {
  for (const Datum& datum : tensors) {
    const Tensor& tensor = datum.tensor();
    if (tensor.rank() == 0) reject("an input is a scalar, so it has no {}", what);
    const int64_t first = tensors.front().tensor().dims()[0];
    if (tensor.dims()[0] != first) reject("its inputs differ in {}: {} and {}", what, first, tensor.dims()[0]);
  }
  return tensors.front().tensor().dims()[0];
}

/// One pass along the scanned operands, which follow the carried ones.
struct Sweep {
  Sweep(const LoopLayout& layout, const Data& operands)
      : layout(&layout), progress(layout, {operands.data(), operands.data() + layout.carried}) {
    for (size_t i = 0; i < layout.inputs.size(); ++i) {
      const Tensor& tensor = operands[layout.carried + i].tensor();
      const size_t axis = normalize_axis(layout.inputs[i].axis, tensor.rank());
      Dims order = Dims::iota(tensor.rank());
      order.erase(axis);
      order.insert(0, static_cast<int64_t>(axis));
      scanned.push_back(axis == 0 ? tensor : transposed(tensor, order));
    }
    length = shared_length(scanned, "length");
  }

  std::optional<RegionCall> advance(Data& results) {
    if (step > 0) progress.record(results);
    if (step == length) return std::nullopt;
    RegionCall call{0, progress.carried()};
    for (size_t i = 0; i < scanned.size(); ++i) {
      const int64_t row = layout->inputs[i].reversed ? length - 1 - step : step;
      call.arguments.push_back(scanned[i].tensor().row(static_cast<size_t>(row)));
    }
    ++step;
    return call;
  }

  const LoopLayout* layout;
  Progress progress;
  Data scanned;
  int64_t length = 0;
  int64_t step = 0;
};

struct PlainScan final : Control {
  PlainScan(const LoopLayout& layout, const Evaluation& c)
      : sweep(layout, operands_of(c, 0, layout.carried + layout.inputs.size())) {}

  std::optional<RegionCall> next(Evaluation& c, Data results) override {
    if (std::optional<RegionCall> call = sweep.advance(results)) return call;
    return finish(c, sweep.progress.outputs());
  }

  Sweep sweep;
};

class BatchedScan final : public Control {
 public:
  BatchedScan(const LoopLayout& layout, const Evaluation& c)
      : layout_(&layout),
        operands_(operands_of(c, 1, layout.carried + layout.inputs.size())),
        batch_(static_cast<size_t>(shared_length(operands_, "batch size"))),
        entries_(layout.carried + layout.outputs.size()) {
    if (batch_ == 0) reject("the batch is empty");
    if (c.has(0) && c.input(0).size() != batch_)
      reject("it has {} lengths for a batch of {}", c.input(0).size(), batch_);
    if (c.has(0)) lengths_ = c.ints(0);
  }

  std::optional<RegionCall> next(Evaluation& c, Data results) override {
    for (; entry_ < batch_; ++entry_) {
      if (!sweep_) begin_entry();
      if (std::optional<RegionCall> call = sweep_->advance(results)) return call;
      const Data outputs = sweep_->progress.outputs();
      for (size_t i = 0; i < outputs.size(); ++i) entries_[i].push_back(outputs[i]);
      sweep_.reset();
    }
    for (size_t i = 0; i < entries_.size(); ++i) {
      if (i >= layout_->carried) pad(entries_[i]);
      c.set_output(i, joined(entries_[i], 0, true));
    }
    return std::nullopt;
  }

 private:
  void begin_entry() {
    Data rows = operands_;
    for (Datum& row : rows) row = row.tensor().row(entry_);
    sweep_ = std::make_unique<Sweep>(*layout_, rows);
    full_length_ = sweep_->length;
    if (lengths_.empty()) return;
    const int64_t length = lengths_[entry_];
    if (length < 0 || length > full_length_) reject("length {} is outside [0, {}]", length, full_length_);
    sweep_->length = length;
  }

  /// An entry that took no steps has only a guess at its shape, so it takes that of one that did.
  void pad(Data& entries) const {
    Tensor model = entries.front().tensor();
    for (const Datum& entry : entries) {
      if (entry.tensor().dims()[0] > 0) model = entry.tensor();
    }
    for (Datum& entry : entries) {
      const Tensor& written = entry.tensor().dims()[0] > 0 ? entry.tensor() : model;
      Dims dims = written.dims();
      dims[0] = full_length_;
      Tensor padded = Tensor::zeros(written.type(), dims);
      std::copy_n(entry.tensor().bytes(), entry.tensor().byte_size(), padded.bytes());
      entry = padded;
    }
  }

  const LoopLayout* layout_;
  Data operands_;
  size_t batch_;
  /// For each output, its part from each entry.
  std::vector<Data> entries_;
  Dims lengths_;
  std::unique_ptr<Sweep> sweep_;
  size_t entry_ = 0;
  int64_t full_length_ = 0;
};

class Scan final : public ControlOp {
 public:
  Scan(std::vector<Type> results, LoopLayout layout, bool is_batched)
      : ControlOp("Scan", std::move(results)), layout_(std::move(layout)), is_batched_(is_batched) {}

  std::unique_ptr<Control> start(Evaluation& c) const override {
    if (is_batched_) return std::make_unique<BatchedScan>(layout_, c);
    return std::make_unique<PlainScan>(layout_, c);
  }

  void describe(Attributes& attributes) const override {
    attributes.add("carried", layout_.carried).flag("batched", is_batched_);
    attributes.add("input_axes", axes_text(layout_.inputs)).add("output_axes", axes_text(layout_.outputs));
  }

 private:
  static std::string axes_text(const std::vector<ScanAxis>& scans) {
    std::vector<std::string> parts(scans.size());
    for (size_t i = 0; i < scans.size(); ++i)
      parts[i] = format(scans[i].reversed ? "{} reversed" : "{}", scans[i].axis);
    return format("[{}]", join(parts));
  }

  LoopLayout layout_;
  bool is_batched_;
};

class SequenceMap final : public ControlOp {
 public:
  SequenceMap(std::vector<Type> results, size_t operands)
      : ControlOp("SequenceMap", std::move(results)), operands_(operands) {}
  std::unique_ptr<Control> start(Evaluation& c) const override { return std::make_unique<Items>(c, operands_); }

 private:
  struct Items final : Control {
    Items(const Evaluation& c, size_t count)
        : operands(operands_of(c, 0, count)),
          outputs(c.output_count(), Datum::sequence({})),
          length(operands.front().items().size()) {}

    std::optional<RegionCall> next(Evaluation& c, Data results) override {
      for (size_t i = 0; i < results.size(); ++i) outputs[i] = outputs[i].appended(results[i].tensor());
      RegionCall call{0, operands};
      for (Datum& argument : call.arguments) {
        if (argument.kind() != DatumKind::Sequence) continue;
        const std::span<const Datum> items = argument.items();
        if (items.size() != length) reject("its sequences differ in length: {} and {}", length, items.size());
        if (step < length) argument = items[step];
      }
      if (step++ == length) return finish(c, outputs);
      return call;
    }

    Data operands;
    Data outputs;
    size_t length;
    size_t step = 0;
  };

  size_t operands_;
};

}  // namespace

OpPtr if_op(std::vector<Type> results) { return make_op<If>(std::move(results)); }

OpPtr apply_op(const Type& result) { return make_op<Apply>(result); }

OpPtr loop_op(std::vector<Type> results, LoopLayout layout, Dims number_dims, Dims condition_dims) {
  return make_op<Loop>(std::move(results), std::move(layout), std::move(number_dims), std::move(condition_dims));
}

OpPtr scan_op(std::vector<Type> results, LoopLayout layout) {
  return make_op<Scan>(std::move(results), std::move(layout), false);
}

OpPtr batched_scan_op(std::vector<Type> results, LoopLayout layout) {
  return make_op<Scan>(std::move(results), std::move(layout), true);
}

OpPtr sequence_map_op(std::vector<Type> results, size_t operands) {
  return make_op<SequenceMap>(std::move(results), operands);
}

}  // namespace onnxlens
