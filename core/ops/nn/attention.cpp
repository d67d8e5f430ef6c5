#include "ops/nn/attention.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/usage.h"
#include "base/work.h"
#include "ir/convert.h"
#include "kernels/movement/strided.h"
#include "kernels/sequence/attention.h"
#include "ops/shape/transpose.h"

namespace onnxlens {
namespace {

enum HeadAxis : uint8_t { kBatch, kHeads, kRows, kColumns };

/// Sizes or strides in the order [batch, heads, rows, columns], with `missing` for the axes that a low rank lacks.
Dims by_head_axes(const Dims& values, const Dims& order, int64_t missing) {
  Dims result = Dims::filled(4 - values.size(), missing);
  result.append(order.empty() ? values : values.permuted(order));
  return result;
}

kernels::sequence::HeadArray head_array(const Tensor& tensor, const Dims& order = {}) {
  const Dims strides = by_head_axes(kernels::movement::broadcast_strides(tensor.dims(), tensor.rank()), order, 0);
  const auto stride = [&](HeadAxis axis) { return static_cast<size_t>(strides[axis]); };
  return {tensor.bytes(), stride(kBatch), stride(kHeads), stride(kRows), stride(kColumns)};
}

int64_t broadcast_size(int64_t a, int64_t b, const char* what) {
  if (a == 1 || b == 1) return a == 1 ? b : a;
  if (conflict(a, b)) reject("the inputs disagree on the {}: {} and {}", what, a, b);
  return broadcast_dims({a}, {b})[0];
}

/// `count` values, from an operand that has as many or one, each clamped to `most`.
Dims counts_for_batch(const Tensor& given, size_t count, int64_t most, const char* what) {
  Dims counts = given.size() == 1 ? Dims::filled(count, int_of(given)) : ints_of(given);
  for (int64_t& value : counts) {
    if (value < 0) reject("{} is {}, but must not be negative", what, value);
    value = std::min(value, most);
  }
  return counts;
}

}  // namespace

void Attention::infer(Inference& c) const {
  c.expect_float(kQuery);
  c.expect_float(kKey);
  c.expect_float(kValue);
  const ElementType element = c.common_element({kQuery, kKey, kValue, kSinks});
  // Scores are float32 even where the operands are narrower, so a bias need not be narrowed to fit them.
  if (c.has(kBias) && !(is_narrow_float(element) && c.element(kBias) == ElementType::Float32))
    c.common_element({kQuery, kKey, kValue, kBias});
  if (c.has(kKeep)) c.expect_one_of(kKeep, {ElementType::Bool});
  c.set(0, element);
  c.set(1, element);
  if (!c.ranks_known()) return;
  c.expect_rank(kQuery, 2, 4);
  const size_t rank = c.rank(kQuery);
  Dims dims[3];
  for (size_t i = 0; i < 3; ++i) {
    c.expect_rank(i, options.orders[i].empty() ? rank : options.orders[i].size());
    c.expect_rank(i, rank);
    dims[i] = by_head_axes(c.dims(i), options.orders[i], 1);
  }
  const auto& [query, key, value] = dims;
  if (conflict(query[kColumns], key[kColumns])) {
    reject("the query's heads have size {}, but the key's have size {}", query[kColumns], key[kColumns]);
  }

  constexpr const char* kAxisNames[] = {"batch size", "number of heads", "number of queries", "number of keys"};
  Dims scores = query;
  scores[kColumns] = key[kRows];
  for (const size_t mask : {kKeep, kBias}) {
    if (!c.has(mask)) continue;
    c.expect_rank(mask, 0, rank);
    Dims sizes = by_head_axes(c.dims(mask), {}, 1);
    if (options.short_masks && (!is_known(key[kRows]) || sizes[kColumns] < key[kRows])) sizes[kColumns] = 1;
    for (size_t axis = 0; axis < 4; ++axis) scores[axis] = broadcast_size(scores[axis], sizes[axis], kAxisNames[axis]);
  }
  if (conflict(scores[kColumns], value[kRows]))
    reject("there are {} keys but {} values", scores[kColumns], value[kRows]);
  for (const Dims* other : {&key, &value}) {
    scores[kBatch] = broadcast_size(scores[kBatch], (*other)[kBatch], kAxisNames[kBatch]);
  }
  const int64_t shared_heads = broadcast_size(key[kHeads], value[kHeads], kAxisNames[kHeads]);
  int64_t& heads = scores[kHeads];
  if (heads == 1 || !is_known(heads)) {
    // A number of heads that is not known may turn out to be 1, and broadcast, or a multiple of the key's.
    if (shared_heads != 1) heads = heads == 1 ? shared_heads : either_dim(heads, shared_heads);
  } else if (is_known(shared_heads) && (shared_heads == 0 ? heads != 0 : heads % shared_heads != 0)) {
    reject("the query has {} heads, which is not a multiple of the key's {}", heads, shared_heads);
  }
  for (const size_t counts : {kLengths, kOffsets}) {
    if (!c.has(counts)) continue;
    c.expect_integer(counts);
    if (product_of_dims(c.dims(counts)) != 1) c.expect_dims(counts, {scores[kBatch]});
  }
  if (c.has(kSinks)) c.expect_dims(kSinks, {heads});

  Dims result = scores.slice(4 - rank);
  c.set(1, element, result);
  result.back() = value[kColumns];
  const Dims& order = options.orders[kResultOrder];
  c.set(0, element, order.size() == rank ? result.permuted(inverse_order(order)) : result);
}

void Attention::eval(Evaluation& c) const {
  const auto& orders = options.orders;
  const Dims result = by_head_axes(c.output().dims(), orders[kResultOrder], 1);
  const Dims key = by_head_axes(c.datum(kKey).outline().dims(), orders[kKey], 1);
  const Dims value = by_head_axes(c.datum(kValue).outline().dims(), orders[kValue], 1);
  kernels::sequence::Attention attention{
      .batch = static_cast<size_t>(result[kBatch]),
      .heads = static_cast<size_t>(result[kHeads]),
      .group = static_cast<size_t>(result[kHeads] / std::max({key[kHeads], value[kHeads], int64_t{1}})),
      .queries = static_cast<size_t>(result[kRows]),
      .keys = checked_size(value[kRows]),
      .depth = checked_size(key[kColumns]),
      .value_depth = static_cast<size_t>(result[kColumns]),
      .scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(key[kColumns]))),
      .rules = options.rules,
      .query = head_array(c.input(kQuery), orders[kQuery]),
      .key = head_array(c.datum(kKey).storage(), orders[kKey]),
      .value = head_array(c.datum(kValue).storage(), orders[kValue]),
      .output = head_array(c.output(), orders[kResultOrder]),
  };
  const bool is_double = c.output().type() == ElementType::Float64;
  const double scores = static_cast<double>(element_count(result, 0, kColumns)) * static_cast<double>(attention.keys);
  const auto products = static_cast<double>(key[kColumns] + result[kColumns]);
  spend_work(scores * (kScalarStep + products * (is_double ? kScalarStep : 1)));
  usage().multiply_adds += scores * products;
  int64_t masked_keys = value[kRows];
  for (const size_t mask : {kKeep, kBias}) {
    if (!c.has(mask)) continue;
    const Tensor& tensor = c.input(mask);
    (mask == kKeep ? attention.keep : attention.bias) = head_array(tensor);
    if (options.short_masks && tensor.rank() > 0) masked_keys = std::min(masked_keys, tensor.dims().back());
  }
  const Dims lengths = c.has(kLengths)
                           ? counts_for_batch(c.input(kLengths), attention.batch, masked_keys, "a sequence's length")
                           : Dims::filled(attention.batch, masked_keys);
  attention.lengths = lengths.data();
  Dims offsets;
  if (c.has(kOffsets)) {
    offsets = counts_for_batch(c.input(kOffsets), attention.batch, value[kRows], "the past's length");
    attention.offsets = offsets.data();
  }
  if (c.has(kSinks)) attention.sinks = c.input(kSinks).bytes();
  if (c.output_count() > 1) attention.scores = head_array(c.output(1));
  if (is_double) return kernels::sequence::attend<double>(attention);
  kernels::sequence::attend<float>(attention);
}

void Attention::describe(Attributes& attributes) const {
  constexpr const char* kOrderNames[] = {"query_axes", "key_axes", "value_axes", "result_axes"};
  const AttentionRules& rules = options.rules;
  if (options.scale) attributes.add("scale", *options.scale);
  if (rules.softcap > 0) attributes.add("softcap", rules.softcap);
  if (rules.fill != AttentionRules().fill) attributes.add("fill", rules.fill);
  if (rules.window > 0) attributes.add("window", rules.window);
  attributes.flag("causal", rules.causal).flag("nan_as_zero", rules.zeroed == AttentionRules::Zeroed::All);
  for (size_t i = 0; i < options.orders.size(); ++i) {
    if (!options.orders[i].empty()) attributes.add(kOrderNames[i], options.orders[i]);
  }
}

OpPtr attention_op(const AttentionOptions& options) { return make_op<Attention>(options); }

}  // namespace onnxlens
