#include "kernels/sequence/attention.h"

#include <algorithm>

#include "float_support.h"
#include "kernels/sequence/recurrent.h"

namespace onnxlens::kernels {
namespace {

using namespace sequence;

std::vector<double> plain_attention_row(const Attention& a, size_t batch, size_t head, size_t row) {
  const int64_t place = a.offsets[batch] + row;
  std::vector<double> out(a.value_depth);
  double sum = a.sinks ? std::exp(static_cast<const float*>(a.sinks)[head]) : 0;
  for (int64_t key = 0; key < a.lengths[batch]; ++key) {
    if (a.rules.causal && (key > place || (a.rules.window > 0 && key <= place - a.rules.window))) continue;
    double score = 0;
    for (size_t i = 0; i < a.depth; ++i) {
      score +=
          a.scale * a.query.row_of<float>(batch, head, row)[i] * a.key.row_of<float>(batch, head / a.group, key)[i];
    }
    if (a.rules.softcap > 0) score = a.rules.softcap * std::tanh(score / a.rules.softcap);
    if (a.keep.data && !a.keep.row_of<uint8_t>(batch, head, row)[key]) score = a.rules.fill;
    if (a.bias.data) score += a.bias.row_of<float>(batch, head, row)[key];
    sum += std::exp(score);
    const float* value = a.value.row_of<float>(batch, head / a.group, key);
    for (size_t i = 0; i < a.value_depth; ++i) out[i] += std::exp(score) * value[i];
  }
  for (double& x : out) x = sum == 0 ? 0 : x / sum;
  return out;
}

}  // namespace

TEST_CASE("attend equals plain attention at odd sizes, with every kind of mask") {
  uint32_t round = 0;
  for (const size_t queries : {1, 3, 4, 18, 70}) {
    for (const size_t keys : {0, 1, 7, 16, 45, 48, 150, 301}) {
      for (const size_t depth : {1, 6, 37}) {
        ++round;
        const size_t batch = 2;
        const size_t heads = 4;
        const size_t width = depth + round % 3;
        const auto query = random_floats(batch * queries * heads * depth, round);
        const auto key = random_floats(batch * heads * keys * depth, round + 1);
        const auto value = random_floats(batch * heads * keys * width, round + 2);
        const auto bias = random_floats(heads * queries * keys + heads, round + 3);
        std::vector<uint8_t> keep(batch * keys);
        for (size_t i = 0; i < keep.size(); ++i) keep[i] = i * round % 5 != 1;
        const int64_t lengths[] = {static_cast<int64_t>(keys), static_cast<int64_t>(keys * (round % 4) / 3)};
        const int64_t offsets[] = {0, static_cast<int64_t>(keys / 2)};
        std::vector<float> out(batch * heads * queries * width, NAN);
        Attention a{batch, heads, size_t{1} << round % 7 % 3, queries, keys, depth, width, 0.7};
        a.rules = {
            round % 5 == 0 ? 1.5F : 0,          round % 11 < 5 ? -INFINITY : -2, round % 2 == 0, false, round % 4 * 5,
            AttentionRules::Zeroed::FullyMasked};
        a.query = {query.data(), queries * heads * depth, depth, heads * depth};
        a.key = {key.data(), heads * keys * depth, keys * depth, depth};
        a.value = {value.data(), keys * heads * width, width, heads * width};
        a.output = {out.data(), heads * queries * width, queries * width, width};
        if (round % 13 < 6) a.keep = {keep.data(), keys};
        if (round % 17 < 8) a.bias = {bias.data(), 0, queries * keys, round % 23 < 10 ? 0 : keys};
        if (round % 19 < 4) a.sinks = bias.data();
        a.lengths = lengths;
        a.offsets = offsets;

        attend<float>(a);
        std::vector<double> expected;
        for (size_t i = 0; i < batch * heads * queries; ++i) {
          for (const double x : plain_attention_row(a, i / queries / heads, i / queries % heads, i % queries))
            expected.push_back(x);
        }
        INFO(queries, " x ", keys, " x ", depth);
        CHECK(largest_difference(out, expected) < 1e-5);
      }
    }
  }
}

TEST_CASE("recur on packed float weights equals the plain float64 form") {
  using Kind = RecurrentCell::Kind;
  uint32_t round = 0;
  for (const Kind kind : {Kind::Rnn, Kind::Gru, Kind::Lstm}) {
    for (const size_t batch : {1, 2, 5}) {
      for (const size_t hidden : {1, 8, 13}) {
        ++round;
        const RecurrentCell cell{kind, {{GateFunction::Kind::Sigmoid}}, 0, round % 2 == 0};
        const size_t steps = 3;
        const size_t depth = 5;
        const auto numbers = random_floats(1024, round);
        const auto run = [&]<class T>(const T* data, const T* input_weights, const T* state_weights) {
          std::vector<T> out(data, data + (steps + 2) * batch * hidden);
          recur<T>({cell,           round % 4 < 2,
                    false,          steps,
                    batch,          depth,
                    hidden,         data + 1,
                    input_weights,  state_weights,
                    nullptr,        data + 2,
                    data + 3,       nullptr,
                    &out[0],        &out[batch * hidden],
                    hidden,         &out[2 * batch * hidden],
                    batch * hidden, hidden});
          return out;
        };
        const auto packed = [&](size_t columns) {
          std::vector<float> weights(packed_gates_size(cell.gate_count(), hidden, columns));
          pack_gates(numbers.data(), cell.gate_count(), hidden, columns, weights.data());
          return weights;
        };
        const std::vector<double> wide(numbers.begin(), numbers.end());
        CHECK(largest_difference(run(numbers.data(), packed(depth).data(), packed(hidden).data()),
                                 run(wide.data(), wide.data(), wide.data())) < 1e-5);
      }
    }
  }
}

}  // namespace onnxlens::kernels
