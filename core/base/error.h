#pragma once

#include <cstdint>
#include <exception>
#include <string>

#include "base/format.h"

namespace onnxlens {

enum class ErrorCode : uint8_t { InvalidModel, Unsupported, InvalidInput, Io, Limit, OutOfMemory, Aborted, Disposed };

/// The code as the JavaScript API spells it.
const char* to_text(ErrorCode code);

struct Error : std::exception {
  Error(ErrorCode code, std::string message) : code(code), message(std::move(message)) {}
  const char* what() const noexcept override { return message.c_str(); }

  ErrorCode code;
  std::string message;
  /// The ONNX node at fault, if there is one.
  std::string node;
};

[[noreturn]] void fail_list(ErrorCode code, const char* pattern, std::initializer_list<FormatArg> args);

/// Throws an Error; the arguments are those of `format`.
template <class... Args>
[[noreturn]] void fail(ErrorCode code, const char* pattern, const Args&... args) {
  fail_list(code, pattern, {FormatArg(args)...});
}

/// Refuses operands or attributes that break an operator's rules. Give the cause alone: the caller names the node,
/// and reports `invalid-input` in place of `invalid-model` when it happens during a run.
template <class... Args>
[[noreturn]] void reject(const char* pattern, const Args&... args) {
  fail_list(ErrorCode::InvalidModel, pattern, {FormatArg(args)...});
}

}  // namespace onnxlens
