#pragma once

#include "ir/op.h"
#include "tensor/recurrent_cell.h"

namespace onnxlens {

struct RecurrentOptions {
  enum class Direction : uint8_t { Forward, Reverse, Both };

  size_t direction_count() const { return direction == Direction::Both ? 2 : 1; }

  /// One for each direction; they differ only in their functions.
  RecurrentCell cells[2];
  Direction direction = Direction::Forward;
  bool batch_first = false;
  /// Checked against the weights, unless it is unknown.
  int64_t hidden = kUnknownDim;
  /// As onnxruntime's DynamicQuantizeLSTM: both weights are 8-bit and transposed, and four more operands are the scale
  /// and the zero point of each. The input and each step's state are quantised by their own ranges.
  bool is_quantized = false;
};

/// RNN, GRU or LSTM, with ONNX's operands and results.
OpPtr recurrent_op(const RecurrentOptions& options);

}  // namespace onnxlens
