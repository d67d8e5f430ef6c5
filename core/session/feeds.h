#pragma once

#include <vector>

#include "ir/module.h"

namespace onnxlens {

/// Checks feeds against the module's inputs and puts them in their order. An input with a stored value need not be fed.
std::vector<Datum> arrange_feeds(const Module& module, const std::vector<NamedDatum>& feeds);

/// Fails with `invalid-input`, listing the names that there are.
[[noreturn]] void fail_unknown_value(const Module& module, const std::string& name);

}  // namespace onnxlens
