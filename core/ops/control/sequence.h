#pragma once

#include "ir/dialect.h"
#include "ir/op.h"

// Sequences of tensors, and optionals.
namespace onnxlens {

/// (items...). `element` is for a sequence without any.
OpPtr sequence_op(ElementType element = ElementType::Unknown);
/// (sequence, tensor, position?).
OpPtr sequence_insert_op();
/// (sequence, position).
OpPtr sequence_at_op();
/// (sequence, position?).
OpPtr sequence_erase_op();
OpPtr sequence_length_op();
/// (data, sizes?). A scalar is the size of every part but the last.
OpPtr split_to_sequence_op(int64_t axis, bool keep_dims);
OpPtr concat_from_sequence_op(int64_t axis, bool new_axis, DialectSite site);

/// (contents?). `empty` is what an optional without contents would have held.
OpPtr optional_op(Type empty);
OpPtr optional_has_element_op();
OpPtr optional_get_element_op();

/// The type of a sequence's items without their shape, which nothing checks. Rejects another kind of value.
Type item_type(const Type& sequence);
/// Concatenates tensors along an axis, or stacks them along a new one.
Tensor joined(std::span<const Datum> parts, int64_t axis, bool new_axis, const DialectSite& site = {});

}  // namespace onnxlens
