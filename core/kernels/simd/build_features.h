#pragma once

namespace onnxlens::kernels::inline simd {

/// Whether the linked kernels use relaxed SIMD.
bool uses_relaxed_simd();

bool uses_wide_tiles();
/// Settles the choice, which is otherwise made by timing both widths. Plain kernels are never wide.
void set_wide_tiles(bool is_on);
bool is_width_settled();

/// For an engine that moves loads ahead of the arithmetic, and so needs registers to spare. It settles the
/// width too.
void use_short_tiles();

/// Takes the kernels of a CPU with a 32-bit byte dot product, so that any CPU can test them.
void assume_byte_dots();

}  // namespace onnxlens::kernels::inline simd
