#pragma once

#include <span>

#include "kernels/gemm/gemm.h"

// After a Relu, half or more of the activations are zeros. This product lists the other elements of each row of A, and
// multiplies only those. It adds them in the dense product's order, so both give the same bits.
namespace onnxlens::kernels::gemm {

/// An estimate of its time over the dense product's, with narrow tiles. A is made of `values`, of which it takes a
/// sample, and of zeros for the share that is `padding`.
float sparse_cost(size_t rows, size_t columns, size_t depth, std::span<const float> values, float padding = 0);

/// Whether it is the faster product at that cost, with the tiles that are in use.
bool prefers_sparse_rows(float cost);

void multiply_sparse_rows(const Gemm& product);

}  // namespace onnxlens::kernels::gemm
