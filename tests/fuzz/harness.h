#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

// What the fuzz targets share. An Error is a good answer; only a crash, a sanitizer's report or a hang is a finding.
namespace onnxlens::fuzz {

/// Small enough that any input is quick, so that a slow one is a finding.
void set_small_limits();

/// Loads, describes and converts a model.
void open_model(const std::string& bytes);

/// Also runs and traces it, optimised and not, on feeds made from its declared inputs.
void run_model(const std::string& bytes);

}  // namespace onnxlens::fuzz
