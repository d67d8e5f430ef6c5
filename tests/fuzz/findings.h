#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "base/function_ref.h"

// An Error is a good answer. Findings are a crash, a sanitizer's report, a hang, and results that disagree.
namespace onnxlens::fuzz {

[[noreturn]] void report_finding(const std::string& what);

/// The error that `work` ends in, if any. An internal one is a finding.
std::optional<Error> error_of(FunctionRef<void()> work);

}  // namespace onnxlens::fuzz
