// The operators of attention.h that carry a state from one run to the next.
#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/work.h"
#include "ir/convert.h"
#include "kernels/sequence/linear_attention.h"
#include "ops/nn/attention.h"
#include "ops/nn/decoding.h"

namespace onnxlens {
namespace {

class CacheAppend final : public Op {
 public:
  CacheAppend() : Op("CacheAppend", kReadsGrowingCaches | kGrowsCache) {}

  void infer(Inference& c) const override {
    const ElementType element = c.common_element({kPast, kEntries});
    c.expect_number(kEntries);
    c.expect_integer(kStarts);
    c.expect_integer(kLength);
    c.set(0, element);
    if (!c.ranks_known()) return;
    c.expect_rank(kEntries, 4);
    Dims dims = c.dims(kEntries);
    c.expect_dims(kStarts, {dims[0]});
    dims[2] = kUnknownDim;
    if (c.has(kPast)) c.expect_dims(kPast, dims);
    const int64_t past = c.has(kPast) ? c.dims(kPast)[2] : 0;
    if (const Tensor length = c.value(kLength); length && is_known(past)) dims[2] = std::max(past, int_of(length));
    c.set(0, element, dims);
  }

  void eval(Evaluation& c) const override {
    const Tensor& entries = c.input(kEntries);
    const Dims starts = c.ints(kStarts);
    const int64_t past = c.has(kPast) ? c.datum(kPast).outline().dims()[2] : 0;
    const int64_t added = entries.dims()[2];
    const int64_t length = c.output().dims()[2];
    const bool only_adds = past > 0 && length == past + added && starts == Dims::filled(starts.size(), past);
    if (only_adds && grow_kept_cache(c)) return;
    allocate_dense_cache(c);
    const int64_t heads = entries.dims()[1];
    const int64_t row = entries.dims()[3] * element_size(entries.type());
    std::byte* out = c.output().bytes();
    for (int64_t head = 0; head < std::ssize(starts) * heads; ++head) {
      const int64_t start = starts[head / heads];
      if (start < 0 || start > past || start + added > length) {
        reject("{} new tokens cannot follow {} others: the past holds {}, and the total is {}", added, start, past,
               length);
      }
      if (start > 0) out = std::copy_n(c.input(kPast).bytes() + head * past * row, start * row, out);
      out = std::copy_n(entries.bytes() + head * added * row, added * row, out);
      std::memset(out, 0, (length - start - added) * row);
      out += (length - start - added) * row;
    }
  }

 private:
  enum Input : uint8_t { kPast, kEntries, kStarts, kLength };
};

class LinearAttention final : public Op {
 public:
  LinearAttention(int64_t query_heads, int64_t key_heads, float scale)
      : Op("LinearAttention", kWidensFloats), query_heads_(query_heads), key_heads_(key_heads), scale_(scale) {}

  void infer(Inference& c) const override {
    for (const size_t operand : {kQuery, kKey, kValue}) {
      c.expect_one_of(operand, {ElementType::Float32, ElementType::Float16, ElementType::Bfloat16});
      c.expect_rank(operand, 3);
    }
    const ElementType element = c.common_element_of_all();
    c.set(0, element);
    c.set(1, element);
    if (!c.ranks_known()) return;
    const int64_t batch = c.dims(kQuery)[0];
    const int64_t steps = c.dims(kQuery)[1];
    const auto head_size = [&](size_t operand, int64_t heads) {
      const int64_t width = c.dims(operand)[2];
      if (is_known(width) && width % heads != 0) reject("{} does not split into {} heads", c.name(operand), heads);
      return is_known(width) ? width / heads : kUnknownDim;
    };
    const int64_t depth = head_size(kQuery, query_heads_);
    const int64_t value_depth = head_size(kValue, key_heads_);
    const auto expect_width = [&](size_t operand, int64_t width, int64_t other_width) {
      if (!c.has(operand)) return;
      c.expect_rank(operand, 3);
      c.expect_dims(operand, {batch, steps, c.dims(operand)[2] == other_width ? other_width : width});
    };
    const int64_t key_width = multiply_dims(key_heads_, depth);
    expect_width(kKey, key_width, key_width);
    expect_width(kValue, kUnknownDim, kUnknownDim);
    expect_width(kDecay, key_width, key_heads_);
    expect_width(kRates, key_heads_, 1);
    const Dims state = {batch, key_heads_, depth, value_depth};
    if (c.has(kState)) c.expect_dims(kState, state);
    c.set(0, element, {batch, steps, multiply_dims(query_heads_, value_depth)});
    c.set(1, element, state);
  }

  void eval(Evaluation& c) const override {
    Tensor& state = c.output(1);
    if (c.has(kState)) {
      state.assign(c.input(kState).bytes());
    } else {
      std::memset(state.bytes(), 0, state.byte_size());
    }
    const auto floats = [&](size_t operand) { return c.has(operand) ? c.input(operand).data<float>() : nullptr; };
    const auto size = [](const Tensor& tensor, size_t axis) { return checked_size(tensor.dims()[axis]); };
    const size_t heads = size(state, 1);
    spend_work(kScalarStep * static_cast<double>(c.output().size()) * static_cast<double>(size(state, 2)));
    kernels::sequence::attend_linearly({
        .batch = size(state, 0),
        .steps = size(c.output(), 1),
        .heads = heads,
        .group = checked_size(query_heads_ / key_heads_),
        .depth = size(state, 2),
        .value_depth = size(state, 3),
        .scale = scale_ != 0 ? scale_ : 1 / std::sqrt(static_cast<float>(size(state, 2))),
        .query = floats(kQuery),
        .key = floats(kKey),
        .value = floats(kValue),
        .decay = floats(kDecay),
        .decay_width = c.has(kDecay) ? size(c.input(kDecay), 2) / heads : 1,
        .rates = floats(kRates),
        .rate_count = c.has(kRates) ? size(c.input(kRates), 2) : 1,
        .state = state.data<float>(),
        .output = c.output().data<float>(),
    });
  }

  void describe(Attributes& attributes) const override {
    attributes.add("query_heads", query_heads_).add("key_heads", key_heads_).add("scale", scale_);
  }

 private:
  enum Input : uint8_t { kQuery, kKey, kValue, kState, kDecay, kRates };

  int64_t query_heads_;
  int64_t key_heads_;
  float scale_;
};

}  // namespace

OpPtr cache_append_op() { return make_op<CacheAppend>(); }

OpPtr linear_attention_op(int64_t query_heads, int64_t key_heads, float scale) {
  if (query_heads < 1 || key_heads < 1 || query_heads % key_heads != 0) {
    reject("q_num_heads is {}, but must be a positive multiple of kv_num_heads, {}", query_heads, key_heads);
  }
  return make_op<LinearAttention>(query_heads, key_heads, scale);
}

}  // namespace onnxlens
