#include "kernels/sequence/recurrent.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/scratch.h"
#include "kernels/elementwise/unary.h"
#include "kernels/gemm/gemm.h"
#include "kernels/gemm/row_products.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::sequence {
namespace {

using CellKind = RecurrentCell::Kind;

/// Each gate starts a panel, so that any run of gates is a packed matrix.
size_t gate_width(size_t hidden) { return round_up(hidden, gemm::kPanelWidth); }

/// sums[row][gate] = addend[row][gate] + a[row] * weights[gate], for some of the gates.
template <class T>
struct GateProduct {
  size_t rows;
  size_t depth;
  const T* a;
  size_t a_stride;
  const T* weights;
  size_t first_gate;
  size_t end_gate;
  /// One row, or null.
  const T* addend;
  T* sums;
};

void multiply_gates(const GateProduct<float>& p, size_t hidden, size_t stride) {
  const size_t first = p.first_gate * gate_width(hidden);
  gemm::multiply({p.rows,
                  p.end_gate * gate_width(hidden) - first,
                  p.depth,
                  p.a,
                  p.a_stride,
                  p.weights + first * p.depth,
                  p.sums + first,
                  stride,
                  {.bias = p.addend ? p.addend + first : nullptr}});
}

void multiply_gates(const GateProduct<double>& p, size_t hidden, size_t stride) {
  for (size_t row = 0; row < p.rows; ++row) {
    for (size_t gate = p.first_gate; gate < p.end_gate; ++gate) {
      const size_t first = gate * gate_width(hidden);
      double* const sums = p.sums + row * stride + first;
      gemm::dot_rows(p.a + row * p.a_stride, p.weights + gate * hidden * p.depth, p.depth, hidden, p.depth, 1, sums);
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t i = 0; p.addend && i < hidden; ++i) sums[i] += p.addend[first + i];
    }
  }
}

/// out = a * b + c, where a null `b` is one and a null `c` zero. `out` may be any of them.
template <class T>
[[gnu::noinline]] void combine(T* out, const T* a, const T* b, const T* c, size_t count) {
  size_t i = 0;
  if constexpr (sizeof(T) == sizeof(float)) {
    for (; i + 4 <= count; i += 4) {
      v128_t x = wasm_v128_load(a + i);
      if (b) x = wasm_f32x4_mul(x, wasm_v128_load(b + i));
      wasm_v128_store(out + i, c ? wasm_f32x4_add(x, wasm_v128_load(c + i)) : x);
    }
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (; i < count; ++i) out[i] = a[i] * (b ? b[i] : 1) + (c ? c[i] : 0);
}

template <class T>
[[gnu::noinline]] void complement(T* __restrict out, const T* __restrict in, size_t count) {
#pragma clang loop unroll(disable) interleave(disable)
  for (size_t i = 0; i < count; ++i) out[i] = 1 - in[i];
}

/// The functions that `unary` lacks.
[[gnu::noinline]] double rare_function(const GateFunction& f, double x) {
  using enum GateFunction::Kind;
  if (f.kind == Softsign) return x / (1 + std::abs(x));
  if (f.kind == ThresholdedRelu) return x < f.alpha ? 0 : x;
  if (f.kind == Elu) return x < 0 ? f.alpha * std::expm1(x) : x;
  return f.kind == Affine ? f.alpha * x + f.beta : f.alpha * std::tanh(f.beta * x);
}

template <class T>
[[gnu::noinline]] void activate(const GateFunction& f, float clip, T* x, size_t count) {
  using enum UnaryFunction;
  constexpr UnaryFunction kCommon[] = {Sigmoid,  Tanh,     Relu,        Softplus, Identity, LeakyRelu,
                                       Identity, Identity, HardSigmoid, Identity, Identity};
  if (clip > 0) elementwise::unary({Clip, -clip, clip}, x, x, count);
  const UnaryFunction common = kCommon[static_cast<size_t>(f.kind)];
  if (common != Identity) return elementwise::unary({common, f.alpha, f.beta}, x, x, count);
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < count; ++i) x[i] = static_cast<T>(rare_function(f, x[i]));
}

template <class T>
class Stepper {
 public:
  Stepper(const Recurrence<T>& layer, Scratch& scratch)
      : layer_(layer),
        cell_(layer.cell),
        hidden_(layer.hidden),
        width_(layer.quantized_weights ? hidden_ : gate_width(hidden_)),
        stride_(cell_.gate_count() * width_),
        bias_(scratch.take<T>(checked_mul(2, stride_))),
        projected_(scratch.take<T>(checked_mul(checked_mul(layer.steps, layer.batch), stride_))),
        sums_(scratch.take<T>(checked_mul(layer.batch, stride_))) {}

  void run() {
    const size_t gates = cell_.gate_count();
    std::memset(bias_, 0, 2 * stride_ * sizeof(T));
    for (size_t gate = 0; layer_.bias && gate < 2 * gates; ++gate) {
      std::memcpy(bias_ + gate * width_, layer_.bias + gate * hidden_, hidden_ * sizeof(T));
    }
    multiply(0, {layer_.steps * layer_.batch, layer_.depth, layer_.input, layer_.depth, layer_.input_weights, 0, gates,
                 bias_, projected_});
    for (size_t i = 0; i < layer_.steps; ++i) advance(layer_.reverse ? layer_.steps - 1 - i : i);
  }

 private:
  bool is_active(size_t step, size_t entry) const {
    return !layer_.lengths || static_cast<int64_t>(step) < layer_.lengths[entry];
  }

  T* gates_of(size_t step, size_t entry) const {
    return projected_ + (layer_.batch_first ? entry * layer_.steps + step : step * layer_.batch + entry) * stride_;
  }

  /// `source` is 0 for the input and 1 for the state.
  void multiply(size_t source, const GateProduct<T>& p) const {
    if constexpr (std::is_same_v<T, float>) {
      if (layer_.quantized_weights)
        return int8::multiply_dynamically(p.a, p.rows, layer_.quantized_weights[source], p.addend, p.sums);
    }
    multiply_gates(p, hidden_, stride_);
  }

  void multiply_states(const T* states, size_t stride, size_t first_gate, size_t end_gate) {
    multiply(
        1, {layer_.batch, hidden_, states, stride, layer_.state_weights, first_gate, end_gate, bias_ + stride_, sums_});
  }

  /// Adds the state's part to a gate, and applies function `f`.
  [[gnu::noinline]] T* open(T* gates, const T* sums, size_t gate, size_t f) const {
    T* const x = gates + gate * width_;
    combine<T>(x, x, nullptr, sums + gate * width_, hidden_);
    activate(cell_.functions[f], cell_.clip, x, hidden_);
    return x;
  }

  [[gnu::noinline]] void advance(size_t step) {
    const bool resets_first = cell_.kind == CellKind::Gru && !cell_.variant;
    multiply_states(layer_.state, layer_.state_stride, 0, resets_first ? 2 : cell_.gate_count());
    if (resets_first) {
      for (size_t entry = 0; entry < layer_.batch; ++entry) {
        T* const reset = open(gates_of(step, entry), sums_ + entry * stride_, 1, 0);
        combine<T>(reset, reset, layer_.state + entry * layer_.state_stride, nullptr, hidden_);
      }
      multiply_states(gates_of(step, 0) + width_, (layer_.batch_first ? layer_.steps : 1) * stride_, 2, 3);
    }
    for (size_t entry = 0; entry < layer_.batch; ++entry) {
      T* const state = layer_.state + entry * layer_.state_stride;
      T* const out = layer_.output + step * layer_.output_step_stride + entry * layer_.output_batch_stride;
      if (!is_active(step, entry)) {
        std::memset(out, 0, hidden_ * sizeof(T));
        if (layer_.lengths[entry] > 0) continue;
        std::memset(state, 0, hidden_ * sizeof(T));
        if (layer_.memory) std::memset(layer_.memory + entry * layer_.state_stride, 0, hidden_ * sizeof(T));
        continue;
      }
      T* const gates = gates_of(step, entry);
      T* const sums = sums_ + entry * stride_;
      if (cell_.kind == CellKind::Lstm) {
        update_lstm(gates, sums, state, layer_.memory + entry * layer_.state_stride);
      } else if (cell_.kind == CellKind::Gru) {
        update_gru(gates, sums, state);
      } else {
        std::memcpy(state, open(gates, sums, 0, 0), hidden_ * sizeof(T));
      }
      std::memcpy(out, state, hidden_ * sizeof(T));
    }
  }

  /// The gates are update, reset and candidate.
  void update_gru(T* gates, T* sums, T* state) const {
    if (cell_.variant) combine<T>(sums + 2 * width_, sums + 2 * width_, open(gates, sums, 1, 0), nullptr, hidden_);
    const T* update = open(gates, sums, 0, 0);
    const T* candidate = open(gates, sums, 2, 1);
    complement(sums, update, hidden_);
    combine<T>(state, state, update, nullptr, hidden_);
    combine<T>(state, sums, candidate, state, hidden_);
  }

  /// The gates are input, output, forget and candidate.
  void update_lstm(T* gates, T* sums, T* state, T* memory) const {
    const auto open_peeping = [&](size_t gate) {
      T* const sum = sums + gate * width_;
      if (layer_.peepholes) combine<T>(sum, layer_.peepholes + gate * hidden_, memory, sum, hidden_);
      return open(gates, sums, gate, 0);
    };
    const T* input = open_peeping(0);
    T* const forget = open_peeping(2);
    if (cell_.variant) complement(forget, input, hidden_);
    combine<T>(memory, memory, forget, nullptr, hidden_);
    combine<T>(memory, input, open(gates, sums, 3, 1), memory, hidden_);
    std::memcpy(state, memory, hidden_ * sizeof(T));
    activate(cell_.functions[2], 0, state, hidden_);
    combine<T>(state, state, open_peeping(1), nullptr, hidden_);
  }

  const Recurrence<T>& layer_;
  const RecurrentCell& cell_;
  size_t hidden_;
  size_t width_;
  size_t stride_;
  /// The input's, then the state's.
  T* bias_;
  /// The input's part of the gates, for every step.
  T* projected_;
  /// The state's part, for this step.
  T* sums_;
};

}  // namespace

size_t packed_gates_size(size_t gates, size_t hidden, size_t depth) {
  return checked_size(checked_mul(gates, gemm::packed_size(depth, hidden)));
}

void pack_gates(const float* weights, size_t gates, size_t hidden, size_t depth, float* packed) {
  for (size_t gate = 0; gate < gates; ++gate) {
    gemm::pack_matrix(weights + gate * hidden * depth, 1, depth, depth, hidden,
                      packed + gate * gemm::packed_size(depth, hidden));
  }
}

template <class T>
void recur(const Recurrence<T>& layer) {
  Scratch scratch;
  if (layer.steps > 0) Stepper<T>(layer, scratch).run();
}

template void recur(const Recurrence<float>&);
template void recur(const Recurrence<double>&);

}  // namespace onnxlens::kernels::sequence
