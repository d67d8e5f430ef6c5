#include "ir/dim.h"

#include <algorithm>

#include "base/checked.h"
#include "base/error.h"

namespace onnxlens {
namespace {

// A negative dimension is ~(label << 32 | identity); zero stands for "none" in either part.
constexpr int kIdentityBits = 32;
constexpr int64_t kIdentityMask = (int64_t{1} << kIdentityBits) - 1;
constexpr size_t kMostLabels = 1024;
constexpr int64_t kElementOrigin = -0x5a5a'0000'0000'0000;

int64_t identity_of(int64_t dim) { return ~dim & kIdentityMask; }

}  // namespace

bool all_known(const Dims& dims) { return std::ranges::all_of(dims, is_known); }

bool same_dim(int64_t a, int64_t b) { return a == b && (is_known(a) || identity_of(a) != 0); }

bool same_dims(const Dims& a, const Dims& b) { return std::ranges::equal(a, b, same_dim); }

bool conflict(const Dims& a, const Dims& b) {
  return !std::ranges::equal(a, b, [](int64_t x, int64_t y) { return !conflict(x, y); });
}

int64_t without_identity(int64_t dim) { return is_known(dim) ? dim : dim | kIdentityMask; }

int64_t merge_dims(int64_t a, int64_t b) { return is_known(b) || a == kUnknownDim ? b : a; }

int64_t either_dim(int64_t a, int64_t b) {
  if (a == b) return a;
  return without_identity(a) == without_identity(b) ? without_identity(a) : kUnknownDim;
}

int64_t add_dims(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return a + b;
  return is_known(a) && is_known(b) ? checked_add(a, b) : kUnknownDim;
}

int64_t multiply_dims(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  if (a == 1 || b == 1) return a * b;
  return is_known(a) && is_known(b) ? checked_mul(a, b) : kUnknownDim;
}

int64_t product_of_dims(const Dims& dims, size_t begin, size_t end) {
  int64_t product = 1;
  for (size_t axis = begin; axis < std::min(end, dims.size()); ++axis) product = multiply_dims(product, dims[axis]);
  return product;
}

Dims broadcast_dims(const Dims& a, const Dims& b) {
  const bool a_longer = a.size() >= b.size();
  Dims result = a_longer ? a : b;
  const Dims& shorter = a_longer ? b : a;
  int64_t* dim = result.end() - shorter.size();
  for (const int64_t other : shorter) {
    if (*dim == 1) {
      *dim = other;
    } else if (other != 1) {
      if (conflict(*dim, other)) reject("shapes {} and {} do not broadcast", shape_text(a), shape_text(b));
      *dim = is_known(*dim) || is_known(other) ? std::max(*dim, other) : either_dim(*dim, other);
    }
    ++dim;
  }
  return result;
}

std::string shape_text(const Dims& dims) {
  std::vector<std::string> parts;
  constexpr size_t kMostShown = 128;
  for (const int64_t dim : dims.slice(0, kMostShown)) parts.push_back(is_known(dim) ? std::to_string(dim) : "?");
  if (dims.size() > kMostShown) parts.emplace_back("...");
  return format("[{}]", join(parts));
}

size_t normalize_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) reject("axis {} is out of range for rank {}", axis, rank);
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

Dims normalize_axes(const Dims& axes, size_t rank) {
  Dims result;
  for (const int64_t axis : axes) {
    const auto normal = static_cast<int64_t>(normalize_axis(axis, rank));
    if (result.contains(normal)) reject("axes {} name axis {} twice", axes, normal);
    result.push_back(normal);
  }
  return result;
}

int64_t SymbolTable::fresh(const std::string& label) {
  int64_t index = std::ranges::find(labels_, label) - labels_.begin();
  if (index == std::ssize(labels_)) {
    if (labels_.size() == kMostLabels) return identify(kUnknownDim);
    labels_.push_back(label);
  }
  return identify(~(index << kIdentityBits));
}

int64_t SymbolTable::identify(int64_t dim) {
  if (is_known(dim) || identity_of(dim) != 0 || identities_ == kIdentityMask) return dim;
  return dim - ++identities_;
}

const std::string& SymbolTable::label(int64_t dim) const {
  const int64_t index = is_known(dim) ? 0 : ~dim >> kIdentityBits;
  return labels_[index < std::ssize(labels_) ? static_cast<size_t>(index) : 0];
}

int64_t dim_as_element(int64_t dim) { return is_known(dim) ? dim : kElementOrigin + dim; }

bool is_symbolic_element(int64_t element) {
  return element < kElementOrigin && element >= kElementOrigin - (int64_t{kMostLabels} << kIdentityBits);
}

int64_t symbolic_element_as_dim(int64_t element) { return element - kElementOrigin; }

}  // namespace onnxlens
