#pragma once

#include <cstdint>

namespace onnxlens::kernels::gemm {

/// Nothing tells a program whether its engine fuses vectors, or how many registers the CPU has. So once products have
/// done enough work to repay it, both widths are timed, and the wide kernels are kept if they win clearly. Call it
/// before each product, outside any parallel-for.
void consider_wide_tiles(uint64_t multiply_adds);

}  // namespace onnxlens::kernels::gemm
