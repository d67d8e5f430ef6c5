#include "kernels/simd/build_features.h"

#include "kernels/simd/width.h"

namespace onnxlens::kernels::inline simd {
namespace {

bool is_settled = !kIsRelaxed;

}  // namespace

bool wide_tiles = false;
bool tall_tiles = true;
bool byte_dots_are_assumed = false;

bool uses_relaxed_simd() { return kIsRelaxed; }

bool uses_wide_tiles() { return is_wide(); }

void set_wide_tiles(bool is_on) {
  wide_tiles = is_on;
  is_settled = true;
}

bool is_width_settled() { return is_settled; }

void use_short_tiles() {
  tall_tiles = false;
  set_wide_tiles(false);
}

void assume_byte_dots() { byte_dots_are_assumed = true; }

}  // namespace onnxlens::kernels::inline simd
