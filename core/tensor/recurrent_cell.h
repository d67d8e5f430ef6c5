#pragma once

#include <cstddef>
#include <cstdint>

// The recurrent cells as ONNX defines them, shared by the operator and the kernel.
namespace onnxlens {

struct GateFunction {
  enum class Kind : uint8_t {
    Sigmoid,
    Tanh,
    Relu,
    Softplus,
    Softsign,
    // From here on they read alpha.
    LeakyRelu,
    ThresholdedRelu,
    Elu,
    // From here on beta too.
    HardSigmoid,
    Affine,
    ScaledTanh,
  };

  Kind kind = Kind::Tanh;
  float alpha = 0;
  float beta = 0;
};

struct RecurrentCell {
  enum class Kind : uint8_t { Rnn, Gru, Lstm };

  size_t gate_count() const { return kind == Kind::Rnn ? 1 : kind == Kind::Gru ? 3 : 4; }
  size_t function_count() const { return static_cast<size_t>(kind) + 1; }

  Kind kind = Kind::Rnn;
  /// ONNX's f, g and h.
  GateFunction functions[3];
  /// When positive, it bounds each gate before its function.
  float clip = 0;
  /// GRU's `linear_before_reset`, or LSTM's `input_forget`.
  bool variant = false;
};

}  // namespace onnxlens
