// Fourier transforms and the windows and filters that go with them.
#include "ops/math/signal.h"

#include <numbers>

#include "onnx/converters/expression.h"
#include "ops/math/generate.h"

namespace onnxlens::onnx {
namespace {

void dft(OnnxNode& node, Value* axis) {
  node.become(dft_op(node.get_flag("inverse"), node.get_flag("onesided")),
              {node.input(0), axis, node.optional_input(1)});
}

void dft_17(OnnxNode& node) { dft(node, node.builder().ints({node.get_int("axis", 1)})); }

void dft_20(OnnxNode& node) {
  Value* axis = node.optional_input(2);
  dft(node, axis ? axis : node.builder().ints({-2}));
}

void stft(OnnxNode& node) {
  node.become(stft_op(node.get_flag("onesided", true)),
              {node.input(0), node.input(1), node.optional_input(2), node.optional_input(3)});
}

void set_as_output_datatype(OnnxNode& node, Expr result) {
  node.set_output(result.cast(node.get_element_type("output_datatype", ElementType::Float32)));
}

enum Window : uint8_t { kHann, kHamming, kBlackman };

void window(OnnxNode& node) {
  // The weights of cos(0), -cos(angle) and cos(2 angle).
  static constexpr double kTerms[][3] = {{0.5, 0.5, 0}, {25.0 / 46, 21.0 / 46, 0}, {0.42, 0.5, 0.08}};
  const double* terms = kTerms[node.variant()];
  const Expr size = operand(node, 0).cast(ElementType::Float64).reshape(Dims());
  const Expr period = node.get_flag("periodic", true) ? size : size - 1;
  const Expr angle = size.number(0).then(range_op(), {size, size.number(1)}) * (2 * std::numbers::pi) / period;
  Expr result = terms[0] - angle.apply(UnaryFunction::Cos) * terms[1];
  if (terms[2] != 0) result = result + (angle * 2).apply(UnaryFunction::Cos) * terms[2];
  set_as_output_datatype(node, result);
}

void mel_weight_matrix(OnnxNode& node) {
  const bool is_float32 = node.get_element_type("output_datatype", ElementType::Float32) == ElementType::Float32;
  set_as_output_datatype(
      node, operand(node, 0).then(mel_weight_matrix_op(is_float32 ? ElementType::Float32 : ElementType::Float64),
                                  {node.input(1), node.input(2), node.input(3), node.input(4)}));
}

constexpr Converter kConverters[] = {
    {"BlackmanWindow", {17}, window, kBlackman},
    {"DFT", {17}, dft_17},
    {"DFT", {20}, dft_20},
    {"HammingWindow", {17}, window, kHamming},
    {"HannWindow", {17}, window, kHann},
    {"MelWeightMatrix", {17}, mel_weight_matrix},
    {"STFT", {17}, stft},
};

}  // namespace

Converters signal_converters() { return kConverters; }

}  // namespace onnxlens::onnx
