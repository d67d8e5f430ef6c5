#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/int8/dynamic.h"
#include "tensor/recurrent_cell.h"

namespace onnxlens::kernels::sequence {

/// How many elements ONNX's [gates * hidden, depth] weights take once `pack_gates` has packed them.
size_t packed_gates_size(size_t gates, size_t hidden, size_t depth);
void pack_gates(const float* weights, size_t gates, size_t hidden, size_t depth, float* packed);

/// One direction of a layer. Float weights are packed; double ones are as in ONNX.
template <class T>
struct Recurrence {
  RecurrentCell cell;
  bool reverse = false;
  /// The input is [batch, steps, depth], not [steps, batch, depth].
  bool batch_first = false;
  size_t steps = 0;
  size_t batch = 0;
  size_t depth = 0;
  size_t hidden = 0;
  const T* input = nullptr;
  const T* input_weights = nullptr;
  const T* state_weights = nullptr;
  /// For an LSTM of floats that is not batch-first, these two may take the place of those: the input's and the state's.
  const int8::ScaledWeights* quantized_weights = nullptr;
  /// These three are optional. A length is at most `steps`.
  const T* bias = nullptr;
  const T* peepholes = nullptr;
  const int64_t* lengths = nullptr;
  /// The states, updated in place: a row for each batch entry. Only an LSTM has the second. An entry of length
  /// zero ends with zeros, as in onnxruntime.
  T* state = nullptr;
  T* memory = nullptr;
  size_t state_stride = 0;
  /// Zero beyond each entry's length.
  T* output = nullptr;
  size_t output_step_stride = 0;
  size_t output_batch_stride = 0;
};

template <class T>
void recur(const Recurrence<T>& layer);

}  // namespace onnxlens::kernels::sequence
