#include "ops/nn/pool.h"

#include "onnx/converters/expression.h"
#include "onnx/converters/window_attributes.h"
#include "ops/shape/transpose.h"

namespace onnxlens::onnx {
namespace {

constexpr int16_t kGlobal = 1;

WindowOptions pool_window(OnnxNode& node) {
  return node.variant() == kGlobal ? WindowOptions() : read_pool_window(node);
}

void max_pool(OnnxNode& node) {
  node.become(channels_first(pool_op(Pooling::Max, pool_window(node), node.get_flag("storage_order"))),
              {node.input(0)});
}

void average_pool(OnnxNode& node) {
  const Pooling pooling = node.get_flag("count_include_pad") ? Pooling::PaddedAverage : Pooling::Average;
  WindowOptions window = pool_window(node);
  window.pads_overhang = pooling == Pooling::PaddedAverage && node.opset() < 19;
  node.set_output(operand(node, 0).then(channels_first(pool_op(pooling, std::move(window)))));
}

void lp_pool(OnnxNode& node) {
  const double p = node.opset() < 2 ? node.get_float("p", 2) : static_cast<double>(node.get_int("p", 2));
  if (!(p > 0)) reject("p is {}, but must be positive", p);
  const Expr x = operand(node, 0);
  const Expr powers = x.widened().apply(UnaryFunction::Abs).apply(BinaryFunction::Pow, p);
  const Expr sums = powers.then(channels_first(pool_op(Pooling::Sum, pool_window(node))));
  node.set_output(sums.apply(BinaryFunction::Pow, 1 / p).cast_like(x));
}

void max_unpool(OnnxNode& node) {
  node.become(max_unpool_op(pool_window(node)), {node.input(0), node.input(1), node.optional_input(2)});
}

constexpr Converter kConverters[] = {
    {"AveragePool", {1, 7, 10, 11, 19, 22}, average_pool},
    {"GlobalAveragePool", {1, 22}, average_pool, kGlobal},
    {"GlobalLpPool", {1, 2, 22}, lp_pool, kGlobal},
    {"GlobalMaxPool", {1, 22}, max_pool, kGlobal},
    {"LpPool", {1, 2, 11, 18, 22}, lp_pool},
    {"MaxPool", {1, 8, 10, 11, 12, 22}, max_pool},
    {"MaxUnpool", {9, 11, 22}, max_unpool},
};

}  // namespace

Converters pool_converters() { return kConverters; }

}  // namespace onnxlens::onnx
