#pragma once

#include <span>

#include "kernels/gemm/gemm.h"

// The elements of A that are not zero, listed for the product of sparse_rows.h.
namespace onnxlens::kernels::gemm {

/// A slab is a copy of up to this many rows of a few panels of B. Each term picks one of its rows, so it must fit the
/// first-level cache.
inline constexpr size_t kSlabDepth = 128;

struct Term {
  float value;
  /// Of its row of the slab, in bytes from `slab_origin`.
  uint32_t offset;
};

/// In wasm an offset is a whole address, which spares an addition for each term.
inline const std::byte* slab_origin([[maybe_unused]] const float* slab) {
#ifdef __wasm32__
  return nullptr;
#else
  return reinterpret_cast<const std::byte*>(slab);
#endif
}

/// The terms of a block of rows, in the order of their use: by slab, and then by row.
struct TermLists {
  /// Has room for any rows of that shape.
  TermLists(size_t rows, size_t depth, Scratch& scratch);

  /// Lists all rows of the product, for a slab at this address whose rows have `slab_columns`.
  void list(const Gemm& product, const float* slab, size_t slab_columns) const;

  Term* terms;
  /// How many terms each row has in each slab.
  uint8_t* counts;
};

/// The share of at least four values that is not zero, by a sample.
float sample_density(std::span<const float> values);

}  // namespace onnxlens::kernels::gemm
