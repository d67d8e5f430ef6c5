#include "runtime/summary.h"

#include <cmath>

#include "kernels/elementwise/cast.h"
#include "kernels/reduce/statistics.h"

namespace onnxlens {
namespace {

void add_datum(kernels::reduce::Statistics& statistics, const Datum& datum) {
  if (datum.kind() == DatumKind::Map) add_datum(statistics, datum.values());
  if (datum.kind() == DatumKind::Sequence) {
    for (const Datum& item : datum.items()) add_datum(statistics, item);
  }
  if (datum.kind() == DatumKind::Tensor && kernels::elementwise::can_cast(datum.tensor().type())) {
    kernels::reduce::add_statistics(statistics, datum.tensor().bytes(), datum.tensor().type(), datum.tensor().size());
  }
}

/// In ONNX's layout.
Dims shown_dims(const Value& value, const Datum& datum) {
  if (datum.kind() == DatumKind::Sequence) return {std::ssize(datum.items())};
  if (datum.kind() == DatumKind::Map) return datum.keys().dims();
  if (datum.kind() == DatumKind::None) return {};
  Dims dims = datum.tensor().dims();
  if (value.layout.size() != dims.size()) return dims;
  for (size_t axis = 0; axis < dims.size(); ++axis)
    dims[static_cast<size_t>(value.layout[axis])] = datum.tensor().dims()[axis];
  return dims;
}

}  // namespace

TracedValue summarize(const Value& value, const Datum& datum) {
  kernels::reduce::Statistics statistics;
  add_datum(statistics, datum);
  const auto finite = static_cast<double>(statistics.count - statistics.nans - statistics.infinities);
  return {.value = &value,
          .type = type_name(Type::of(datum)),
          .dims = shown_dims(value, datum),
          .min = statistics.min,
          .max = statistics.max,
          .mean = statistics.sum / finite,
          .nans = statistics.nans,
          .infinities = statistics.infinities,
          .zeros = statistics.zeros};
}

double stored_size(const Datum& datum) {
  if (datum.kind() == DatumKind::Tensor)
    return std::ceil(static_cast<double>(datum.tensor().size()) * traits(datum.tensor().type()).bits / 8);
  if (datum.kind() == DatumKind::Map) return stored_size(datum.keys()) + stored_size(datum.values());
  double bytes = 0;
  if (datum.kind() == DatumKind::Sequence) {
    for (const Datum& item : datum.items()) bytes += stored_size(item);
  }
  return bytes;
}

}  // namespace onnxlens
