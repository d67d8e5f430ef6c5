#include "base/error.h"

#include <array>

namespace onnxlens {

const char* to_text(ErrorCode code) {
  static constexpr std::array kNames = {"invalid-model", "unsupported",   "invalid-input", "io",
                                        "limit",         "out-of-memory", "aborted",       "disposed"};
  return kNames[static_cast<size_t>(code)];
}

void fail_list(ErrorCode code, const char* pattern, std::initializer_list<FormatArg> args) {
  throw Error(code, format_list(pattern, args));
}

}  // namespace onnxlens
