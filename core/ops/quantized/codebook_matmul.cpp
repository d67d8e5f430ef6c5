#include "ops/quantized/codebook_matmul.h"

#include "base/checked.h"
#include "kernels/block/codebook.h"
#include "ops/math/product.h"

namespace onnxlens {
namespace {

constexpr float kLevels[][kernels::block::kCodebookLevels] = {
    {0, 1.0F / 192, 2.0F / 3, 1, 1.0F / 3, 0.5F, 1.0F / 6, 0.25F,  //
     -0.0F, -1.0F / 192, -2.0F / 3, -1, -1.0F / 3, -0.5F, -1.0F / 6, -0.25F},
    {-1, -0.696192801F, -0.525073051F, -0.394917488F, -0.284441382F, -0.18477343F, -0.0910500363F, 0,  //
     0.0795802996F, 0.160930201F, 0.246112302F, 0.337915242F, 0.440709829F, 0.562617004F, 0.722956836F, 1},
};

class CodebookMatMul final : public Op {
 public:
  CodebookMatMul(Codebook codebook, int64_t depth, int64_t columns, int64_t block_size)
      : Op("MatMulBnb4", kWidensFloats),
        codebook_(codebook),
        depth_(depth),
        columns_(columns),
        block_size_(block_size) {}

  void infer(Inference& c) const override {
    const ElementType type =
        c.expect_one_of(kData, {ElementType::Float32, ElementType::Float16, ElementType::Bfloat16});
    c.common_element({kData, kScales});
    c.expect_one_of(kIndices, {ElementType::Uint8});
    c.expect_dims(kIndices, {ceil_div<int64_t>(depth_ * columns_, 2)});
    c.expect_dims(kScales, {ceil_div(depth_ * columns_, block_size_)});
    c.expect_rank(kData, 1, SIZE_MAX);
    if (!c.has_rank(kData)) return c.set(0, type);
    Dims dims = c.dims(kData);
    dims.back() = depth_;
    c.expect_dims(kData, dims);
    dims.back() = columns_;
    c.set(0, type, std::move(dims));
  }

  void eval(Evaluation& c) const override {
    spend_on_sums(c.output().size(), columns_, depth_);
    const kernels::block::CodebookWeights weights{checked_size(depth_),           checked_size(columns_),
                                                  checked_size(block_size_),      c.input(kIndices).data<uint8_t>(),
                                                  c.input(kScales).data<float>(), kLevels[static_cast<int>(codebook_)]};
    kernels::block::multiply_by_codebook(c.input(kData).data<float>(), c.output().size() / weights.columns, weights,
                                         c.output().data<float>());
  }

  void describe(Attributes& attributes) const override {
    attributes.add("levels", codebook_ == Codebook::Fp4 ? "fp4" : "nf4").add("block_size", block_size_);
  }

 private:
  enum Input : uint8_t { kData, kIndices, kScales };

  Codebook codebook_;
  int64_t depth_;
  int64_t columns_;
  int64_t block_size_;
};

}  // namespace

OpPtr codebook_matmul_op(Codebook codebook, int64_t depth, int64_t columns, int64_t block_size) {
  if (depth < 1 || columns < 1 || checked_mul(depth, columns) > INT32_MAX)
    reject("K is {} and N is {}", depth, columns);
  if (block_size < 1 || block_size % 16 != 0 || block_size > INT32_MAX)
    reject("block_size is {}, not a multiple of 16", block_size);
  return make_op<CodebookMatMul>(codebook, depth, columns, block_size);
}

}  // namespace onnxlens
