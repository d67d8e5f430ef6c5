#pragma once

#include <emscripten/bind.h>

#include <string>
#include <string_view>

#include "base/error.h"

// A string argument arrives as a view, so that nothing can throw before `guarded` has been entered.
template <>
struct emscripten::internal::TypeID<std::string_view> : TypeID<std::string> {};

template <>
struct emscripten::internal::BindingType<std::string_view> {
  using WireType = BindingType<std::string>::WireType;
  static std::string_view fromWireType(WireType text) { return {text->data, text->length}; }
};

namespace onnxlens::bindings {

using emscripten::val;

/// The object that JavaScript gave to `connect`. None of its methods throws.
val& host();

/// A Uint8Array over wasm memory. It holds until the next call into the engine.
val view(const void* bytes, size_t size);
inline val view(std::string_view bytes) { return view(bytes.data(), bytes.size()); }
/// A view of `bytes`, which are kept until the next reply.
val reply(std::string bytes);

/// Hands the exception being handled to the host, which throws it once the call has returned.
void report_exception() noexcept;

template <auto Function>
struct Guard;

template <class Result, class... Args, Result (*Function)(Args...)>
struct Guard<Function> {
  static Result call(Args... args) {
    try {
      return Function(std::forward<Args>(args)...);
    } catch (...) {
      report_exception();
      return Result();
    }
  }
};

/// `Function` as JavaScript calls it: no exception crosses the boundary.
template <auto Function>
inline constexpr auto guarded = &Guard<Function>::call;

}  // namespace onnxlens::bindings
