#pragma once

#include <memory>

#include "ir/module.h"
#include "session/options.h"
#include "session/program.h"

namespace onnxlens {

/// Optimises the module for its own outputs, and loads and packs its weights.
std::shared_ptr<Program> compile_program(std::shared_ptr<Module> module, const ConvertOptions& options);

}  // namespace onnxlens
