#include "boundary.h"

#include <emscripten/emscripten.h>
#include <emscripten/heap.h>

#include <new>
#include <stdexcept>

#include "base/allocation_error.h"
#include "base/clock.h"
#include "base/limits.h"
#include "base/usage.h"
#include "kernels/simd/build_features.h"

// In place of the core's, which goes through WASI and a BigInt. A run asks after every operator.
double onnxlens::now_ms() { return emscripten_get_now(); }

namespace onnxlens::bindings {
namespace {

void report(ErrorCode code, std::string_view message, std::string_view node = {}) {
  host().call<void>("fail", view(to_text(code)), view(message), view(node));
}

void connect(val object) { host() = std::move(object); }

void set_limit(std::string_view name, double value) {
  for (const auto& [field_name, field] : kLimitNames) {
    if (field_name == name) limits().*field = static_cast<int64_t>(value);
  }
}

double heap_bytes() { return static_cast<double>(emscripten_get_heap_size()); }

double tensor_bytes() { return static_cast<double>(usage().bytes); }

}  // namespace

val& host() {
  static val object;
  return object;
}

val view(const void* bytes, size_t size) {
  return val(emscripten::typed_memory_view(size, static_cast<const uint8_t*>(bytes)));
}

val reply(std::string bytes) {
  static std::string kept;
  kept.swap(bytes);
  return view(kept);
}

void report_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    report(error.code, error.message, error.node);
  } catch (const std::bad_alloc& failure) {
    report(problem_of(failure).code, problem_of(failure).message);
  } catch (const std::length_error&) {
    report(ErrorCode::Limit, "a list or a string is too long for 32-bit memory");
  } catch (const std::exception& error) {
    report(ErrorCode::InvalidModel, error.what());
  }
}

EMSCRIPTEN_BINDINGS(boundary) {
  using emscripten::function;
  function("connect", connect);
  function("setLimit", set_limit);
  function("heapBytes", heap_bytes);
  function("allocatedBytes", tensor_bytes);
  function("usesRelaxedSimd", kernels::uses_relaxed_simd);
  function("usesWideTiles", kernels::uses_wide_tiles);
  function("useShortTiles", kernels::use_short_tiles);
  function("setWideTiles", kernels::set_wide_tiles);
}

}  // namespace onnxlens::bindings
