#pragma once

#include "ir/trace_record.h"

namespace onnxlens {

/// The shape and statistics of one occurrence of a value.
TracedValue summarize(const Value& value, const Datum& datum);

/// Of the elements of a tensor, a sequence or a map, as a file would store them.
double stored_size(const Datum& datum);

inline bool is_float16(const Datum& datum) {
  return datum.kind() == DatumKind::Tensor && datum.tensor().type() == ElementType::Float16;
}

}  // namespace onnxlens
