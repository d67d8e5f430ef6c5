#pragma once

#include <cstdint>
#include <type_traits>

#include "tensor/element_type.h"
#include "tensor/functions.h"

// What the reductions share: their types, and one step of each.
namespace onnxlens::kernels::reduce {

template <class Visit>
void with_type(ElementType type, Visit visit) {
  switch (type) {
    case ElementType::Float32: return visit(float{});
    case ElementType::Float64: return visit(double{});
    case ElementType::Uint8: return visit(uint8_t{});
    case ElementType::Int32: return visit(int32_t{});
    case ElementType::Int64: return visit(int64_t{});
    default: return visit(uint64_t{});
  }
}

template <class T>
bool is_nan(T value) {
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(value);
  return false;
}

template <class T>
[[gnu::always_inline]] inline T combined(ReduceFunction function, T a, T b) {
  using Wrapping =
      typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;
  switch (function) {
    case ReduceFunction::Prod: return static_cast<T>(static_cast<Wrapping>(a) * static_cast<Wrapping>(b));
    case ReduceFunction::Min: return b < a || is_nan(b) ? b : a;
    case ReduceFunction::Max: return b > a || is_nan(b) ? b : a;
    default: return static_cast<T>(static_cast<Wrapping>(a) + static_cast<Wrapping>(b));
  }
}

/// out = function(a, b), on the calling thread.
void combine_rows(ReduceFunction function, ElementType type, const void* a, const void* b, void* out, size_t count);

}  // namespace onnxlens::kernels::reduce
