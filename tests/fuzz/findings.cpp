#include "findings.h"

#include <cstdio>
#include <cstdlib>
#include <new>
#include <stdexcept>

namespace onnxlens::fuzz {

void report_finding(const std::string& what) {
  std::fprintf(stderr, "Finding: %s\n", what.c_str());
  std::abort();
}

std::optional<Error> error_of(FunctionRef<void()> work) {
  try {
    work();
    return std::nullopt;
  } catch (Error& error) {
    // libFuzzer learns to put such words in names, but there a quotation mark would be escaped.
    if (error.message.find("please report it: the IR value \"") != std::string::npos) report_finding(error.message);
    return std::move(error);
  } catch (const std::bad_alloc&) {
    return Error(ErrorCode::Limit, {});
  } catch (const std::length_error&) {
    return Error(ErrorCode::Limit, {});
  }
}

}  // namespace onnxlens::fuzz
