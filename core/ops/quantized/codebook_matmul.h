#pragma once

#include "ir/op.h"

namespace onnxlens {

/// The 16 levels of bitsandbytes' 4-bit floats, or of its quantiles of the normal distribution.
enum class Codebook : uint8_t { Fp4, Nf4 };

/// (data, indices, scales): data times weights of `depth` rows and `columns` columns, laid out as MatMulBnb4 has them.
OpPtr codebook_matmul_op(Codebook codebook, int64_t depth, int64_t columns, int64_t block_size);

}  // namespace onnxlens
