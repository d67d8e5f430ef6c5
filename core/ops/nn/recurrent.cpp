#include "ops/nn/recurrent.h"

#include <array>

#include "base/checked.h"
#include "ir/constant.h"
#include "ir/convert.h"
#include "kernels/sequence/recurrent.h"
#include "ops/math/product.h"

namespace onnxlens {
namespace {

constexpr const char* kCellNames[] = {"RNN", "GRU", "LSTM"};

class Recurrent final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Recurrent;

  explicit Recurrent(const RecurrentOptions& options)
      : Op(kKind, options.is_quantized ? "DynamicQuantizeLSTM" : kCellNames[static_cast<size_t>(options.cells[0].kind)],
           kWidensFloats),
        options_(options) {}

  void infer(Inference& c) const override {
    const bool is_quantized = options_.is_quantized;
    for (const size_t operand : {kData, kInputWeights, kStateWeights}) {
      if (!is_quantized) c.expect_float(operand);
      c.expect_rank(operand, 3);
    }
    if (is_quantized) c.expect_one_of(kData, {ElementType::Float32});
    const ElementType element =
        is_quantized ? c.common_element({kData, kBias, kState, kMemory, kPeepholes})
                     : c.common_element({kData, kInputWeights, kStateWeights, kBias, kState, kMemory, kPeepholes});
    const auto size = [&](size_t operand, size_t axis) {
      return c.has_rank(operand) ? c.dims(operand)[axis] : kUnknownDim;
    };
    const bool batch_first = options_.batch_first;
    const int64_t directions = options_.direction_count();
    const int64_t steps = size(kData, batch_first ? 1 : 0);
    const int64_t batch = size(kData, batch_first ? 0 : 1);
    const int64_t hidden = is_known(options_.hidden) ? options_.hidden : size(kStateWeights, is_quantized ? 1 : 2);
    const int64_t rows = multiply_dims(gate_count(), hidden);
    const Dims state = batch_first ? Dims{batch, directions, hidden} : Dims{directions, batch, hidden};
    const auto expect = [&](size_t operand, std::initializer_list<int64_t> dims) {
      if (c.has(operand)) c.expect_dims(operand, dims);
    };
    for (const size_t weights : {kStateWeights, kInputWeights}) {
      const int64_t depth = weights == kStateWeights ? hidden : size(kData, 2);
      if (is_quantized) {
        expect_quantized(c, weights, {directions, depth, rows});
      } else {
        expect(weights, {directions, rows, depth});
      }
    }
    expect(kBias, {directions, multiply_dims(2, rows)});
    expect(kLengths, {batch});
    expect(kPeepholes, {directions, multiply_dims(3, hidden)});
    if (c.has(kLengths)) c.expect_integer(kLengths);
    for (size_t i = 0; i < state_count(); ++i) {
      if (c.has(kState + i)) c.expect_dims(kState + i, state);
      c.set(1 + i, element, state);
    }
    Dims sequence = state;
    sequence.insert(batch_first ? 1 : 0, steps);
    c.set(0, element, sequence);
  }

  void eval(Evaluation& c) const override { run(c, {}); }

  void describe(Attributes& attributes) const override {
    attributes.flag("reverse", options_.direction == RecurrentOptions::Direction::Reverse)
        .flag("bidirectional", options_.direction_count() == 2)
        .flag("batch_first", options_.batch_first);
  }

  KernelPtr prepare(Preparation& c) const override {
    Packed packed;
    for (size_t i = 0; i < 2; ++i) {
      const Constant* weights = c.constant(kInputWeights + i);
      if (!weights || weights->type() == ElementType::Float64 || weights->dims().size() != 3) continue;
      packed[i] = c.pack(kInputWeights + i, name(), [this](const Tensor& tensor) { return pack(tensor); });
    }
    return make_kernel([this, packed](Evaluation& call) { run(call, packed); });
  }

 private:
  enum Input : uint8_t { kData, kInputWeights, kStateWeights, kBias, kLengths, kState, kMemory, kPeepholes, kScales };
  /// The input's weights and the state's. Each is null unless it is constant.
  using Packed = std::array<Tensor, 2>;

  size_t gate_count() const { return options_.cells[0].gate_count(); }
  size_t state_count() const { return options_.cells[0].kind == RecurrentCell::Kind::Lstm ? 2 : 1; }

  /// The zero point follows it.
  static size_t scale_of(size_t weights) { return kScales + 2 * (weights - kInputWeights); }

  static void expect_quantized(const Inference& c, size_t weights, const Dims& dims) {
    const size_t scale = scale_of(weights);
    c.expect_one_of(weights, {ElementType::Int8, ElementType::Uint8});
    c.expect_dims(weights, dims);
    c.expect_one_of(scale, {ElementType::Float32});
    c.common_element({weights, scale + 1});
    for (const size_t operand : {scale, scale + 1}) {
      if (c.has_rank(operand)) c.expect_dims(operand, c.rank(operand) == 2 ? Dims{dims[0], dims[2]} : Dims{dims[0]});
    }
  }

  template <class T>
  static kernels::int8::PerColumn<T> per_column(const Tensor& values, size_t direction) {
    if (values.rank() == 1) return {values.data<T>()[direction]};
    return {{}, values.row(direction).data<T>()};
  }

  static Tensor pack_integers(const Tensor& stored) {
    const size_t depth = checked_size(stored.dims()[1]), columns = checked_size(stored.dims()[2]);
    Tensor packed(ElementType::Uint8, {stored.dims()[0], kernels::int8::packed_bytes(depth, columns)});
    for (size_t i = 0; i < checked_size(stored.dims()[0]); ++i) {
      kernels::int8::pack_weights(stored.row(i).data<uint8_t>(), stored.type() == ElementType::Int8, depth, columns,
                                  columns, 1, packed.row(i).bytes());
    }
    return packed;
  }

  void run(Evaluation& c, const Packed& packed) const {
    Dims state_dims = c.output().dims();
    const int64_t steps = state_dims[options_.batch_first ? 1 : 0];
    state_dims.erase(options_.batch_first ? 1 : 0);
    const Dims lengths = c.has(kLengths) ? c.ints(kLengths) : Dims();
    for (const int64_t length : lengths) {
      if (length < 0 || length > steps) reject("sequence_lens holds {}, but the sequence has {} steps", length, steps);
    }
    Tensor states[2];
    for (size_t i = 0; i < state_count(); ++i) {
      states[i] = 1 + i < c.output_count() ? c.output(1 + i) : Tensor(c.output().type(), state_dims);
      if (c.has(kState + i)) {
        states[i].assign(c.input(kState + i).bytes());
      } else {
        std::memset(states[i].bytes(), 0, states[i].byte_size());
      }
    }
    const bool is_double = c.output().type() == ElementType::Float64;
    const int64_t depth = c.input(kData).dims()[2] + state_dims[2];
    spend_on_sums(c.output().size(), state_dims[2], static_cast<int64_t>(gate_count()) * depth, !is_double);
    Tensor weights[2];
    for (size_t i = 0; i < 2; ++i) {
      const Tensor& given = c.input(kInputWeights + i);
      weights[i] = is_double ? given : packed[i] ? packed[i] : pack(given);
    }
    is_double ? run_directions<double>(c, weights, states, lengths)
              : run_directions<float>(c, weights, states, lengths);
  }

  Tensor pack(const Tensor& stored) const {
    if (options_.is_quantized) return pack_integers(stored);
    const Tensor weights = converted(stored, ElementType::Float32);
    const size_t hidden = checked_size(weights.dims()[1]) / gate_count();
    const size_t depth = checked_size(weights.dims()[2]);
    Tensor packed(
        ElementType::Float32,
        {weights.dims()[0], static_cast<int64_t>(kernels::sequence::packed_gates_size(gate_count(), hidden, depth))});
    for (size_t i = 0; packed.size() > 0 && i < checked_size(weights.dims()[0]); ++i) {
      kernels::sequence::pack_gates(weights.row(i).data<float>(), gate_count(), hidden, depth,
                                    packed.row(i).data<float>());
    }
    return packed;
  }

  template <class T>
  void run_directions(Evaluation& c, const Tensor* weights, Tensor* states, const Dims& lengths) const {
    const bool batch_first = options_.batch_first;
    const Dims& data = c.input(kData).dims();
    const size_t directions = options_.direction_count();
    const auto steps = static_cast<size_t>(data[batch_first ? 1 : 0]);
    const auto batch = static_cast<size_t>(data[batch_first ? 0 : 1]);
    const auto hidden = static_cast<size_t>(c.output().dims()[3]);
    for (size_t direction = 0; direction < directions; ++direction) {
      const auto share = [&](const Tensor& all) { return all.data<T>() + all.size() / directions * direction; };
      const size_t first = direction * (batch_first ? 1 : batch) * hidden;
      const size_t state_stride = (batch_first ? directions : 1) * hidden;
      kernels::int8::ScaledWeights quantized[2];
      Tensor zero_points[2];
      for (size_t i = 0; options_.is_quantized && i < 2; ++i) {
        const Tensor& stored = c.input(kInputWeights + i);
        const size_t scale = scale_of(kInputWeights + i);
        zero_points[i] = converted(c.input(scale + 1), ElementType::Int32);
        quantized[i] = {{weights[i].row(direction).bytes(), checked_size(stored.dims()[1]), gate_count() * hidden,
                         stored.type() == ElementType::Int8},
                        per_column<int32_t>(zero_points[i], direction),
                        per_column<float>(c.input(scale), direction)};
      }
      kernels::sequence::recur<T>({
          .cell = options_.cells[direction],
          .reverse = direction == 1 || options_.direction == RecurrentOptions::Direction::Reverse,
          .batch_first = batch_first,
          .steps = steps,
          .batch = batch,
          .depth = static_cast<size_t>(data[2]),
          .hidden = hidden,
          .input = c.input(kData).data<T>(),
          .input_weights = options_.is_quantized ? nullptr : share(weights[0]),
          .state_weights = options_.is_quantized ? nullptr : share(weights[1]),
          .quantized_weights = options_.is_quantized ? quantized : nullptr,
          .bias = c.has(kBias) ? share(c.input(kBias)) : nullptr,
          .peepholes = c.has(kPeepholes) ? share(c.input(kPeepholes)) : nullptr,
          .lengths = lengths.empty() ? nullptr : lengths.data(),
          .state = states[0].data<T>() + first,
          .memory = states[1] ? states[1].data<T>() + first : nullptr,
          .state_stride = state_stride,
          .output = c.output().data<T>() + first,
          .output_step_stride = directions * hidden * (batch_first ? 1 : batch),
          .output_batch_stride = state_stride * (batch_first ? steps : 1),
      });
    }
  }

  RecurrentOptions options_;
};

}  // namespace

OpPtr recurrent_op(const RecurrentOptions& options) { return make_op<Recurrent>(options); }

}  // namespace onnxlens
