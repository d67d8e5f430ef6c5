#pragma once

#include "kernels/simd/simd.h"

// Hot kernels come in two widths. The wide ones keep twice as many sums in registers, which pays where an engine fuses
// pairs of vectors or the CPU has 32 registers, and spills elsewhere. Both give the same bits.
namespace onnxlens::kernels::inline simd {

/// For the functions below; others set them through build_features.h.
extern bool wide_tiles;
extern bool tall_tiles;

/// Only the relaxed builds have wide kernels.
inline bool is_wide() { return kIsRelaxed && wide_tiles; }

/// Whether a narrow float tile may take all the registers. It gives the same bits as a shorter one.
inline bool is_tall() { return kIsRelaxed && (tall_tiles || wide_tiles); }

extern bool byte_dots_are_assumed;

#ifdef ONNXLENS_RELAXED_SIMD
/// Whether products of bytes are best summed in 32 bits at once, as on ARM, and not in 16 bits for a while.
inline bool prefers_byte_dots() { return byte_dots_are_assumed || has_byte_dot_instruction(); }
#endif

}  // namespace onnxlens::kernels::inline simd
