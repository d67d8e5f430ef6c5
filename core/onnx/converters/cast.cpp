#include "ops/math/cast.h"

#include "onnx/converters/expression.h"

namespace onnxlens::onnx {
namespace {

CastOptions cast_options(OnnxNode& node) {
  return {.saturate = node.get_flag("saturate", true),
          .rounding = node.get_enum<CastOptions::Rounding>("round_mode", {"up", "down", "nearest"}, "up")};
}

void cast_1(OnnxNode& node) {
  const size_t index = node.get_choice("to", {"FLOAT", "UINT8", "INT8", "UINT16", "INT16", "INT32", "INT64", "STRING",
                                              "BOOL", "FLOAT16", "DOUBLE", "UINT32", "UINT64"});
  node.set_output(operand(node, 0).cast(static_cast<ElementType>(index + 1)));
}

void cast_6(OnnxNode& node) { node.set_output(operand(node, 0).cast(node.get_element_type("to"), cast_options(node))); }

void cast_like(OnnxNode& node) { node.set_output(operand(node, 0).cast_like(node.input(1), cast_options(node))); }

void bit_cast(OnnxNode& node) { node.become(bit_cast_op(node.get_element_type("to")), {node.input(0)}); }

constexpr Converter kConverters[] = {
    {"BitCast", {26}, bit_cast},
    {"Cast", {1}, cast_1},
    {"Cast", {6, 9, 13, 19, 21, 23, 24, 25}, cast_6},
    {"CastLike", {15, 19, 21, 23, 24, 25}, cast_like},
};

}  // namespace

Converters cast_converters() { return kConverters; }

}  // namespace onnxlens::onnx
