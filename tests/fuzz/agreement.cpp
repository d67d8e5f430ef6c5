#include "agreement.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/format.h"
#include "ir/convert.h"

namespace onnxlens::fuzz {
namespace {

std::string difference_of_elements(const Tensor& found, const Tensor& wanted, Closeness closeness) {
  const ElementType type = wanted.type();
  if (type == ElementType::String) {
    for (size_t i = 0; closeness == Closeness::Same && i < wanted.size(); ++i) {
      if (found.data<Text>()[i].view() != wanted.data<Text>()[i].view()) return format("string {}", i);
    }
    return {};
  }
  if (wanted.size() == 0 || std::memcmp(found.bytes(), wanted.bytes(), wanted.byte_size()) == 0) return {};
  if (traits(type).kind == ElementKind::Complex) return "complex numbers";
  const Tensor a = converted(found, ElementType::Float64);
  const Tensor b = converted(wanted, ElementType::Float64);
  double largest = 1;
  for (const double value : std::span(b.data<double>(), b.size())) largest = std::fmax(largest, std::abs(value));
  // Fusing rounds less often, which can also move a code to its neighbour.
  double tolerance = is_float(type) ? largest * (element_size(type) >= 4 ? 1e-2 : 0.3) : 0;
  if (is_integer(type) && element_size(type) == 1) tolerance = 1;
  if (closeness == Closeness::Same) tolerance = 0;
  for (size_t i = 0; i < b.size(); ++i) {
    const double x = a.data<double>()[i];
    const double y = b.data<double>()[i];
    if (x != y && !(std::isnan(x) && std::isnan(y)) && !(std::abs(x - y) <= tolerance))
      return format("element {} is {}, not {}", i, x, y);
  }
  return {};
}

}  // namespace

std::string difference(const Datum& found, const Datum& wanted, Closeness closeness) {
  if (found.kind() != wanted.kind()) return format("it is {}, not {}", found.kind(), wanted.kind());
  if (wanted.kind() == DatumKind::None) return {};
  if (wanted.kind() == DatumKind::Map) return difference(found.values(), wanted.values(), closeness);
  if (wanted.kind() == DatumKind::Sequence) {
    if (found.items().size() != wanted.items().size()) return "the length of a sequence";
    std::string text;
    for (size_t i = 0; text.empty() && i < wanted.items().size(); ++i)
      text = difference(found.items()[i], wanted.items()[i], closeness);
    return text;
  }
  const Tensor& a = found.tensor();
  const Tensor& b = wanted.tensor();
  if (a.type() != b.type() || a.dims() != b.dims()) return format("it is {}, not {}", a, b);
  return closeness == Closeness::SameShape ? std::string() : difference_of_elements(a, b, closeness);
}

std::string broken_inference(const Graph& graph, const std::vector<NamedDatum>& feeds,
                             const std::vector<NamedDatum>& outputs) {
  std::map<int64_t, int64_t> sizes;
  const auto holds = [&](int64_t dim, int64_t size) {
    if (is_known(dim)) return dim == size;
    return !same_dim(dim, dim) || sizes.try_emplace(dim, size).first->second == size;
  };
  const auto fits = [&](const Value& value, const Datum& datum) {
    const Type& type = value.type;
    if (type.kind != TypeKind::Tensor) return true;
    if (datum.kind() != DatumKind::Tensor) return type.element == ElementType::Unknown && !type.has_rank;
    const Tensor& tensor = datum.tensor();
    if (type.element != ElementType::Unknown && type.element != tensor.type()) return false;
    return !type.has_rank || std::ranges::equal(type.dims, tensor.dims(), holds);
  };
  for (size_t i = 0; i < feeds.size(); ++i) fits(*graph.inputs[i], feeds[i].datum);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (fits(*graph.outputs[i], outputs[i].datum)) continue;
    const Type found = Type::of(outputs[i].datum);
    return format("output {} is {}{}, against inference", i, type_name(found), found.dims);
  }
  return {};
}

}  // namespace onnxlens::fuzz
