// Sequences and optionals.
#include "ops/control/sequence.h"

#include "onnx/node.h"

namespace onnxlens::onnx {
namespace {

void sequence_construct(OnnxNode& node) {
  node.input(0);
  node.become(sequence_op(), node.inputs());
}

void sequence_empty(OnnxNode& node) {
  node.become(sequence_op(node.get_element_type("dtype", ElementType::Float32)), Values());
}

void sequence_insert(OnnxNode& node) {
  node.become(sequence_insert_op(), {node.input(0), node.input(1), node.optional_input(2)});
}

void sequence_at(OnnxNode& node) { node.become(sequence_at_op(), {node.input(0), node.input(1)}); }

void sequence_erase(OnnxNode& node) { node.become(sequence_erase_op(), {node.input(0), node.optional_input(1)}); }

void sequence_length(OnnxNode& node) { node.become(sequence_length_op(), {node.input(0)}); }

void split_to_sequence(OnnxNode& node) {
  node.become(split_to_sequence_op(node.get_int("axis", 0), node.get_flag("keepdims", true)),
              {node.input(0), node.optional_input(1)});
}

void concat_from_sequence(OnnxNode& node) {
  node.become(concat_from_sequence_op(node.get_int("axis"), node.get_flag("new_axis"), node.site()), {node.input(0)});
}

void optional(OnnxNode& node) {
  Value* contents = node.optional_input(0);
  node.become(optional_op(node.has("type") || !contents ? node.get_type("type") : Type()), {contents});
}

void optional_has_element(OnnxNode& node) {
  Value* value = node.optional_input(0);
  if (value && (value->type.kind == TypeKind::Optional || value->type.kind == TypeKind::Unknown)) {
    return node.become(optional_has_element_op(), {value});
  }
  node.set_output(node.builder().scalar(ElementType::Bool, value ? 1 : 0));
}

void optional_get_element(OnnxNode& node) { node.become(optional_get_element_op(), {node.input(0)}); }

constexpr Converter kConverters[] = {
    {"ConcatFromSequence", {11}, concat_from_sequence},
    {"Optional", {15}, optional},
    {"OptionalGetElement", {15, 18}, optional_get_element},
    {"OptionalHasElement", {15, 18}, optional_has_element},
    {"SequenceAt", {11}, sequence_at},
    {"SequenceConstruct", {11}, sequence_construct},
    {"SequenceEmpty", {11}, sequence_empty},
    {"SequenceErase", {11}, sequence_erase},
    {"SequenceInsert", {11}, sequence_insert},
    {"SequenceLength", {11}, sequence_length},
    {"SplitToSequence", {11, 24}, split_to_sequence},
};

}  // namespace

Converters sequence_converters() { return kConverters; }

}  // namespace onnxlens::onnx
