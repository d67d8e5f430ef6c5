#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tensor/dims.h"

// During inference a dimension is a size, or negative: unknown or a symbol. So one function serves both import, when
// little is known, and a run, when all is.
//
// A symbol has a label, such as "batch", and an identity. Only identity proves two dimensions equal: published models
// give one label to sizes that differ.
namespace onnxlens {

inline constexpr int64_t kUnknownDim = -1;

inline bool is_known(int64_t dim) { return dim >= 0; }
bool all_known(const Dims& dims);
/// Equal in every run.
bool same_dim(int64_t a, int64_t b);
bool same_dims(const Dims& a, const Dims& b);
/// Different in every run.
inline bool conflict(int64_t a, int64_t b) { return is_known(a) && is_known(b) && a != b; }
bool conflict(const Dims& a, const Dims& b);
/// For dimensions that must be equal: the one that says more.
int64_t merge_dims(int64_t a, int64_t b);
/// For a dimension that is either of the two: what holds for both.
int64_t either_dim(int64_t a, int64_t b);
int64_t add_dims(int64_t a, int64_t b);
int64_t multiply_dims(int64_t a, int64_t b);
int64_t product_of_dims(const Dims& dims, size_t begin = 0, size_t end = SIZE_MAX);
/// As numpy does. Rejects shapes that do not fit.
Dims broadcast_dims(const Dims& a, const Dims& b);
/// `[?, 3, 224]`, for messages.
std::string shape_text(const Dims& dims);

/// Turns a negative axis into one counted from the front. Rejects one outside the rank.
size_t normalize_axis(int64_t axis, size_t rank);
/// Also rejects an axis named twice.
Dims normalize_axes(const Dims& axes, size_t rank);

class SymbolTable {
 public:
  /// A symbol equal to no other.
  int64_t fresh(const std::string& label);
  /// Gives an identity to a dimension that has none.
  int64_t identify(int64_t dim);
  /// Empty for a size and for a dimension without one.
  const std::string& label(int64_t dim) const;

 private:
  std::vector<std::string> labels_ = {""};
  int64_t identities_ = 0;
};

/// Keeps a symbol's label alone.
int64_t without_identity(int64_t dim);

// An int64 tensor computed from a shape may be known only in part. Its unknown elements are dimensions, stored in a
// range that no real index or size falls in.
int64_t dim_as_element(int64_t dim);
bool is_symbolic_element(int64_t element);
int64_t symbolic_element_as_dim(int64_t element);

}  // namespace onnxlens
