#pragma once

#include <optional>
#include <span>
#include <string>

#include "ir/type.h"

namespace onnxlens {

class Constant;

/// What is known of an operand.
struct Operand {
  /// Null when an optional operand is left out.
  const Type* type = nullptr;
  /// Its elements, if they are known: one or the other.
  const Tensor* tensor = nullptr;
  const Constant* constant = nullptr;
  /// Its elements, if some are symbolic.
  const Tensor* partial = nullptr;
  const std::string* name = nullptr;
};

struct Inferred {
  Type type;
  /// The elements, possibly symbolic, of a result that depends on shapes alone.
  Tensor elements;
};

/// What `Op::infer` reads and writes. Reading an operand that is left out, or is not a tensor where one is needed,
/// rejects it.
class Inference {
 public:
  Inference(std::span<const Operand> operands, std::span<Inferred> results) : operands_(operands), results_(results) {}

  size_t input_count() const { return operands_.size(); }
  size_t output_count() const { return results_.size(); }
  bool has(size_t operand) const { return operand < operands_.size() && operands_[operand].type; }
  /// `input "image"`, for messages.
  std::string name(size_t operand) const;

  const Type& type(size_t operand) const;
  /// May be `Unknown` at import.
  ElementType element(size_t operand) const;
  /// The element type shared by those of these operands that are present. Rejects a mismatch.
  ElementType common_element(std::initializer_list<size_t> operands) const;
  ElementType common_element_of_all() const;
  /// These reject a known element type of another kind, and return the type.
  ElementType expect_float(size_t operand) const;
  ElementType expect_integer(size_t operand) const;
  /// Floats, integers or bool.
  ElementType expect_number(size_t operand) const;
  ElementType expect_one_of(size_t operand, std::initializer_list<ElementType> allowed) const;

  bool has_rank(size_t operand) const;
  /// Whether every operand that is present has a rank.
  bool ranks_known() const;
  /// Empty when the rank is unknown, so ask `has_rank` first.
  const Dims& dims(size_t operand) const;
  size_t rank(size_t operand) const { return dims(operand).size(); }
  /// Rejects a known rank outside the range.
  void expect_rank(size_t operand, size_t lowest, size_t highest) const;
  void expect_rank(size_t operand, size_t rank) const { expect_rank(operand, rank, rank); }
  /// Rejects a shape that cannot be `dims`.
  void expect_dims(size_t operand, const Dims& dims) const;

  /// The operand's elements if they are known yet, or else a null tensor. When an operator leaves a size unknown for
  /// want of them, it is inferred again during the run, with the elements of all operands.
  Tensor value(size_t operand) const;
  std::optional<Dims> ints(size_t operand) const;
  /// Integers that may be known only in part: see `is_symbolic_element`. None if even their count is unknown.
  std::optional<Dims> partial_ints(size_t operand) const;
  /// An operand that holds a shape, as dimensions. Rejects a negative size.
  std::optional<Dims> shape_in(size_t operand) const;

  /// A result that the node does not have is ignored.
  void set(size_t result, Type type);
  void set(size_t result, ElementType element);
  void set(size_t result, ElementType element, Dims dims);
  /// The shape of an operand, as far as it is known, with this element type.
  void set_like(size_t result, size_t operand, ElementType element);
  void set_like(size_t result, size_t operand) { set_like(result, operand, element(operand)); }
  /// An int64 result of shape `dims` whose elements are these dimensions.
  void set_to_dims(size_t result, Dims dims, const Dims& elements);

  /// For an operator that wraps another.
  std::span<const Operand> operands() const { return operands_; }
  std::span<Inferred> results() const { return results_; }

 private:
  const Type& tensor_type(size_t operand) const;
  ElementType expect(size_t operand, bool accepted, const std::string_view& wanted) const;
  void merge_element(size_t operand, size_t& first, ElementType& common) const;

  std::span<const Operand> operands_;
  std::span<Inferred> results_;
};

}  // namespace onnxlens
