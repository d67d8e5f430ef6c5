#pragma once

#include "ir/op.h"

namespace onnxlens {

/// The 32-bit MurmurHash3 of each element's bytes, or of each string's UTF-8, as uint32 or int32.
OpPtr murmur_hash_op(uint32_t seed, bool is_unsigned);

}  // namespace onnxlens
