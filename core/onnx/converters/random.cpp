// Operators that draw random numbers.
#include "ops/math/random.h"

#include "onnx/converters/expression.h"

namespace onnxlens::onnx {
namespace {

Seed get_seed(OnnxNode& node) { return node.has("seed") ? Seed(node.get_float("seed")) : std::nullopt; }

Distribution get_distribution(OnnxNode& node) {
  if (node.variant<bool>()) return {true, node.get_float("mean", 0), node.get_float("scale", 1)};
  const double low = node.get_float("low", 0);
  return {false, low, node.get_float("high", 1) - low};
}

void random(OnnxNode& node) {
  const ElementType type = node.get_element_type("dtype", ElementType::Float32);
  node.become(random_op(get_distribution(node), type, get_seed(node)), {node.builder().ints(node.get_ints("shape"))});
}

void random_like(OnnxNode& node) {
  const Expr like = operand(node, 0);
  const ElementType type = node.get_element_type("dtype", like->type.element);
  node.become(random_op(get_distribution(node), type, get_seed(node)),
              {like.shape(), type == ElementType::Unknown ? node.input(0) : nullptr});
}

void bernoulli(OnnxNode& node) {
  const Expr chance = operand(node, 0);
  const Expr hit =
      chance.shape().then(random_op({}, ElementType::Float64, get_seed(node))) < chance.cast(ElementType::Float64);
  node.set_output(node.has("dtype") ? hit.cast(node.get_element_type("dtype")) : hit.cast_like(chance));
}

void multinomial(OnnxNode& node) {
  const Expr drawn = operand(node, 0).then(multinomial_op(node.get_int("sample_size", 1), get_seed(node)));
  node.set_output(drawn.cast(node.get_element_type("dtype", ElementType::Int32)));
}

constexpr Converter kConverters[] = {
    {"Bernoulli", {15, 22}, bernoulli},   {"Multinomial", {7, 22}, multinomial},
    {"RandomNormal", {1, 22}, random, 1}, {"RandomNormalLike", {1, 22}, random_like, 1},
    {"RandomUniform", {1, 22}, random},   {"RandomUniformLike", {1, 22}, random_like},
};

}  // namespace

Converters random_converters() { return kConverters; }

}  // namespace onnxlens::onnx
