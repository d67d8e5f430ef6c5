// RNN, GRU and LSTM, and the LSTM that onnxruntime's dynamic quantiser writes.
#include "ops/nn/recurrent.h"

#include <strings.h>

#include "onnx/node.h"

namespace onnxlens::onnx {
namespace {

using CellKind = RecurrentCell::Kind;
using FunctionKind = GateFunction::Kind;

struct NamedGateFunction {
  const char* name;
  GateFunction defaults;
};

constexpr NamedGateFunction kGateFunctions[] = {
    {"Sigmoid", {FunctionKind::Sigmoid}},
    {"Tanh", {FunctionKind::Tanh}},
    {"Relu", {FunctionKind::Relu}},
    {"Softplus", {FunctionKind::Softplus}},
    {"Softsign", {FunctionKind::Softsign}},
    {"LeakyRelu", {FunctionKind::LeakyRelu, 0.01F}},
    {"ThresholdedRelu", {FunctionKind::ThresholdedRelu, 1}},
    {"Elu", {FunctionKind::Elu, 1}},
    {"HardSigmoid", {FunctionKind::HardSigmoid, 0.2F, 0.5F}},
    {"Affine", {FunctionKind::Affine, 1, 0}},
    {"ScaledTanh", {FunctionKind::ScaledTanh, 1, 1}},
};

GateFunction gate_function_named(const std::string& name) {
  for (const NamedGateFunction& function : kGateFunctions) {
    if (strcasecmp(function.name, name.c_str()) == 0) return function.defaults;
  }
  reject("the activation {q} is unknown", name);
}

void read_gate_functions(OnnxNode& node, RecurrentOptions& options) {
  const std::vector<std::string> names = node.get_strings("activations");
  const std::vector<float> alphas = node.get_floats("activation_alpha");
  const std::vector<float> betas = node.get_floats("activation_beta");
  const size_t each = options.cells[0].function_count();
  const size_t count = each * options.direction_count();
  // RNN's default has two names even for one direction, and exporters spell it out.
  if (!names.empty() && names.size() != count && names.size() != 2 * each) {
    reject("activations has {} names, but needs {}", names.size(), count);
  }
  size_t alphas_used = 0;
  size_t betas_used = 0;
  for (size_t i = 0; i < count; ++i) {
    GateFunction& function = options.cells[i / each].functions[i % each];
    function.kind = each > 1 && i % each == 0 ? FunctionKind::Sigmoid : FunctionKind::Tanh;
    if (!names.empty()) function = gate_function_named(names[i]);
    if (function.kind >= FunctionKind::LeakyRelu && alphas_used < alphas.size()) function.alpha = alphas[alphas_used++];
    if (function.kind >= FunctionKind::HardSigmoid && betas_used < betas.size()) function.beta = betas[betas_used++];
  }
}

RecurrentOptions read_options(OnnxNode& node) {
  RecurrentCell cell{.kind = node.variant<CellKind>(), .clip = node.get_float("clip", 0)};
  if (node.has("clip") && !(cell.clip > 0)) reject("clip is {}, but must be positive", cell.clip);
  if (cell.kind != CellKind::Rnn)
    cell.variant = node.get_flag(cell.kind == CellKind::Gru ? "linear_before_reset" : "input_forget");
  // The first version of GRU misspells its default.
  const size_t direction = node.get_choice("direction", {"forward", "reverse", "bidirectional", "foward"}, "forward");
  RecurrentOptions options{
      .cells = {cell, cell},
      .direction = static_cast<RecurrentOptions::Direction>(direction % 3),
      .batch_first = node.opset() >= 14 && node.get_flag("layout"),
      .hidden = node.get_int("hidden_size", kUnknownDim),
  };
  if (node.has("hidden_size") && options.hidden < 1) reject("hidden_size is {}, but must be positive", options.hidden);
  read_gate_functions(node, options);
  return options;
}

void become_recurrent(OnnxNode& node, const RecurrentOptions& options, size_t operand_count) {
  Values operands;
  for (size_t i = 0; i < operand_count; ++i) operands.push_back(node.optional_input(i));
  node.become(recurrent_op(options), operands);
}

void recurrent(OnnxNode& node) {
  if (node.opset() < 7) node.ignore("output_sequence");
  become_recurrent(node, read_options(node), node.variant<CellKind>() == CellKind::Lstm ? 8 : 6);
}

void dynamic_quantize_lstm(OnnxNode& node) {
  RecurrentOptions options = read_options(node);
  options.is_quantized = true;
  become_recurrent(node, options, 12);
}

constexpr Converter kConverters[] = {
    {"GRU", {1, 3, 7, 14, 22}, recurrent, static_cast<int16_t>(CellKind::Gru)},
    {"LSTM", {1, 7, 14, 22}, recurrent, static_cast<int16_t>(CellKind::Lstm)},
    {"RNN", {1, 7, 14, 22}, recurrent, static_cast<int16_t>(CellKind::Rnn)},
    {"DynamicQuantizeLSTM", {1}, dynamic_quantize_lstm, static_cast<int16_t>(CellKind::Lstm), Domain::Microsoft},
};

}  // namespace

Converters recurrent_converters() { return kConverters; }

}  // namespace onnxlens::onnx
