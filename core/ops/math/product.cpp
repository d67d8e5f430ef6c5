#include "ops/math/product.h"

#include "base/work.h"
#include "ir/constant.h"
#include "ir/convert.h"
#include "kernels/gemm/epilogue.h"
#include "ops/math/elementwise.h"

namespace onnxlens {

void spend_on_sums(size_t sums, int64_t columns, int64_t depth, bool is_vectorised) {
  const double step =
      std::max(is_vectorised ? 1 : kScalarStep, 16 / static_cast<double>(std::max<int64_t>(columns, 1)));
  spend_work(static_cast<double>(sums) * static_cast<double>(depth) * step);
}

void Product::set_result(Inference& c, ElementType element, Dims product) {
  for (const size_t addend : {kBias, kResidual}) {
    if (!c.has(addend)) continue;
    if (!c.has_rank(addend)) return c.set(0, element);
    product = broadcast_dims(product, c.dims(addend));
  }
  c.set(0, element, std::move(product));
}

bool Product::can_pack(const Preparation& c) {
  const Constant* weights = c.constant(1);
  return weights && weights->size() > 0 && compute_type(weights->type()) == ElementType::Float32;
}

void Product::eval(Evaluation& c) const {
  Tensor& output = c.output();
  const Dims dims = product_dims(c.input(0).dims(), c.input(1).dims());
  if (output.type() != ElementType::Float32 || dims != output.dims()) return eval_in_steps(c, dims);
  kernels::gemm::Epilogue epilogue{.scale = scale, .activation = activation};
  for (const size_t operand : {kBias, kResidual}) {
    if (!c.has(operand)) continue;
    const Tensor& addend = c.input(operand);
    // The last axis of a product with a vector is not its columns.
    const bool is_row = c.input(1).rank() > 1 && addend.rank() > 0 && addend.dims().back() == dims.back() &&
                        addend.dims().back() == static_cast<int64_t>(addend.size());
    if (is_row && !epilogue.bias) {
      epilogue.bias = addend.data<float>();
    } else if (addend.size() == output.size() && !epilogue.residual) {
      epilogue.residual = addend.data<float>();
    } else {
      return eval_in_steps(c, dims);
    }
  }
  multiply(c.input(0), c.input(1), epilogue, output);
}

void Product::eval_in_steps(Evaluation& c, const Dims& dims) const {
  const ElementType type = compute_type(c.output().type());
  Tensor result = Tensor::zeros(type, dims);
  if (type == ElementType::Float32) {
    multiply(c.input(0), c.input(1), {}, result);
  } else {
    multiply_plainly(converted(c.input(0), type), converted(c.input(1), type), result);
  }
  if (scale != 1) {
    if (!is_float(type)) result = converted(result, ElementType::Float64);
    result = apply(Binary(BinaryFunction::Mul), {result, scalar_tensor(result.type(), scale)});
  }
  for (const size_t addend : {kBias, kResidual}) {
    if (c.has(addend)) result = apply(Binary(BinaryFunction::Add), {result, converted(c.input(addend), result.type())});
  }
  if (activation != Activation()) result = apply(Unary(activation), {result});
  convert_into(result, c.output());
}

void Product::describe(Attributes& attributes) const {
  if (scale != 1) attributes.add("scale", scale);
  if (activation != Activation()) attributes.add("activation", activation);
}

}  // namespace onnxlens
