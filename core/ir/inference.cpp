#include "ir/inference.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "ir/constant.h"
#include "ir/convert.h"

namespace onnxlens {

std::string Inference::name(size_t operand) const {
  const std::string* name = has(operand) ? operands_[operand].name : nullptr;
  return name && !name->empty() ? format("input {q}", *name) : format("input {}", operand);
}

const Type& Inference::type(size_t operand) const {
  if (!has(operand)) reject("input {} is missing", operand);
  return *operands_[operand].type;
}

const Type& Inference::tensor_type(size_t operand) const {
  const Type& found = type(operand);
  if (found.kind > TypeKind::Tensor) reject("{} is {}, not a tensor", name(operand), type_name(found));
  return found;
}

ElementType Inference::element(size_t operand) const { return tensor_type(operand).element; }
bool Inference::has_rank(size_t operand) const { return tensor_type(operand).has_rank; }
const Dims& Inference::dims(size_t operand) const { return tensor_type(operand).dims; }

bool Inference::ranks_known() const {
  for (size_t operand = 0; operand < input_count(); ++operand) {
    if (has(operand) && !has_rank(operand)) return false;
  }
  return true;
}

void Inference::merge_element(size_t operand, size_t& first, ElementType& common) const {
  if (!has(operand) || element(operand) == ElementType::Unknown) return;
  if (common == ElementType::Unknown) {
    common = element(operand);
    first = operand;
  } else if (element(operand) != common) {
    reject("{} is {} but {} is {}", name(first), common, name(operand), element(operand));
  }
}

ElementType Inference::common_element(std::initializer_list<size_t> operands) const {
  ElementType common = ElementType::Unknown;
  size_t first = 0;
  for (const size_t operand : operands) merge_element(operand, first, common);
  return common;
}

ElementType Inference::common_element_of_all() const {
  ElementType common = ElementType::Unknown;
  size_t first = 0;
  for (size_t operand = 0; operand < input_count(); ++operand) merge_element(operand, first, common);
  return common;
}

ElementType Inference::expect(size_t operand, bool accepted, const std::string_view& wanted) const {
  const ElementType found = element(operand);
  if (!accepted && found != ElementType::Unknown) reject("{} is {}, but must be {}", name(operand), found, wanted);
  return found;
}

ElementType Inference::expect_float(size_t operand) const {
  return expect(operand, is_float(element(operand)), "a float type");
}

ElementType Inference::expect_integer(size_t operand) const {
  return expect(operand, is_integer(element(operand)), "an integer type");
}

ElementType Inference::expect_number(size_t operand) const {
  const ElementType found = element(operand);
  return expect(operand, is_float(found) || is_integer(found) || found == ElementType::Bool, "a numeric type");
}

ElementType Inference::expect_one_of(size_t operand, std::initializer_list<ElementType> allowed) const {
  if (std::ranges::find(allowed, element(operand)) != allowed.end()) return element(operand);
  std::vector<std::string> names;
  for (const ElementType type : allowed) names.emplace_back(to_text(type));
  return expect(operand, false, join(names, " or "));
}

void Inference::expect_rank(size_t operand, size_t lowest, size_t highest) const {
  if (!has_rank(operand) || (rank(operand) >= lowest && rank(operand) <= highest)) return;
  const bool too_low = rank(operand) < lowest;
  const char* bound = too_low ? "at least " : "at most ";
  reject("{} has shape {}, but must have rank {}{}", name(operand), shape_text(dims(operand)),
         lowest == highest ? "" : bound, too_low ? lowest : highest);
}

void Inference::expect_dims(size_t operand, const Dims& wanted) const {
  if (has_rank(operand) && conflict(dims(operand), wanted)) {
    reject("{} has shape {}, but must have shape {}", name(operand), shape_text(dims(operand)), shape_text(wanted));
  }
}

Tensor Inference::value(size_t operand) const {
  tensor_type(operand);
  const Operand& found = operands_[operand];
  if (found.tensor) return *found.tensor;
  return found.constant ? found.constant->load() : Tensor();
}

std::optional<Dims> Inference::ints(size_t operand) const {
  if (const Tensor tensor = value(operand)) return ints_of(tensor);
  if (has_rank(operand) && dims(operand).contains(0)) return Dims();
  return std::nullopt;
}

std::optional<Dims> Inference::partial_ints(size_t operand) const {
  if (std::optional<Dims> known = ints(operand)) {
    if (std::ranges::any_of(*known, is_symbolic_element)) reject("{} holds {}: out of range", name(operand), *known);
    return known;
  }
  if (const Tensor* partial = operands_[operand].partial) return ints_of(*partial);
  const int64_t count = has_rank(operand) ? product_of_dims(dims(operand)) : kUnknownDim;
  if (!is_known(count) || count > 2 * limits().rank) return std::nullopt;
  return Dims::filled(static_cast<size_t>(count), dim_as_element(kUnknownDim));
}

std::optional<Dims> Inference::shape_in(size_t operand) const {
  std::optional<Dims> shape = partial_ints(operand);
  if (!shape) return shape;
  for (int64_t& element : *shape) {
    if (is_symbolic_element(element)) {
      element = symbolic_element_as_dim(element);
    } else if (element < 0) {
      reject("{} holds the negative size {}", name(operand), element);
    }
  }
  return shape;
}

void Inference::set(size_t result, Type type) {
  if (std::ssize(type.dims) > limits().rank) {
    fail(ErrorCode::Limit, "rank {} passes the limit of {} (limits.rank)", type.dims.size(), limits().rank);
  }
  if (result < results_.size()) results_[result].type = std::move(type);
}

void Inference::set(size_t result, ElementType element) { set(result, Type::tensor(element)); }

void Inference::set(size_t result, ElementType element, Dims dims) {
  set(result, Type::tensor(element, std::move(dims)));
}

void Inference::set_like(size_t result, size_t operand, ElementType element) {
  set(result, has_rank(operand) ? Type::tensor(element, dims(operand)) : Type::tensor(element));
}

void Inference::set_to_dims(size_t result, Dims dims, const Dims& elements) {
  Tensor tensor(ElementType::Int64, dims);
  std::ranges::transform(elements, tensor.data<int64_t>(), dim_as_element);
  set(result, ElementType::Int64, std::move(dims));
  results_[result].elements = std::move(tensor);
}

}  // namespace onnxlens
