#include "ops/math/product.h"

#include "base/usage.h"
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
  usage().multiply_adds += static_cast<double>(sums) * static_cast<double>(depth);
}

void Product::set_result(Inference& c, ElementType element, Dims product) const {
  for (const size_t addend : {operands.bias, operands.residual}) {
    if (!c.has(addend)) continue;
    if (!c.has_rank(addend)) return c.set(0, element);
    product = broadcast_dims(product, c.dims(addend));
  }
  c.set(0, element, std::move(product));
}

void Product::eval(Evaluation& c) const { run(c, {}); }

KernelPtr Product::prepare(Preparation& c) const {
  return make_kernel([this, prepared = Prepared{pack(c), c.algorithms}](Evaluation& call) { run(call, prepared); });
}

void Product::run(Evaluation& c, const Prepared& prepared) const {
  Tensor& output = c.output();
  const Dims dims = product_dims(c.input(kData).dims(), c.input(kWeights).dims());
  if (!has_kernel_for(output.type()) || dims != output.dims()) return run_in_steps(c, prepared, dims);
  kernels::gemm::Epilogue fused{.scale = epilogue.scale, .activation = epilogue.activation};
  for (const size_t operand : {operands.bias, operands.residual}) {
    if (!c.has(operand)) continue;
    const Tensor& addend = c.input(operand);
    const bool is_row = has_columns(c.input(kWeights).dims()) && addend.rank() > 0 &&
                        addend.dims().back() == dims.back() &&
                        addend.dims().back() == static_cast<int64_t>(addend.size());
    if (is_row && !fused.bias) {
      fused.bias = addend.data<float>();
    } else if (addend.size() == output.size() && !fused.residual) {
      fused.residual = addend.data<float>();
    } else {
      return run_in_steps(c, prepared, dims);
    }
  }
  multiply(c, prepared, fused, output);
}

void Product::run_in_steps(Evaluation& c, const Prepared& prepared, const Dims& dims) const {
  // Sums of int32 wrap alike in their own width, unless they are scaled.
  const ElementType type = c.output().type();
  Tensor result = Tensor::zeros(type == ElementType::Int32 && epilogue.scale == 1 ? type : compute_type(type), dims);
  multiply(c, prepared, {}, result);
  if (epilogue.scale != 1) {
    if (!is_float(result.type())) result = converted(result, ElementType::Float64);
    result = apply(Binary(BinaryFunction::Mul), {result, scalar_tensor(result.type(), epilogue.scale)});
  }
  for (const size_t addend : {operands.bias, operands.residual}) {
    if (c.has(addend)) result = apply(Binary(BinaryFunction::Add), {result, converted(c.input(addend), result.type())});
  }
  if (epilogue.activation != Activation()) result = apply(Unary(epilogue.activation), {result});
  convert_into(result, c.output());
}

void Product::describe(Attributes& attributes) const {
  if (convolution) {
    convolution->window.describe(attributes);
    if (convolution->groups != 1) attributes.add("groups", convolution->groups);
  }
  if (epilogue.scale != 1) attributes.add("scale", epilogue.scale);
  if (epilogue.activation != Activation()) attributes.add("activation", epilogue.activation);
  if (epilogue.limits != CodeLimits()) attributes.add("clamp", Dims{epilogue.limits.lowest, epilogue.limits.highest});
}

OpPtr Product::with(const Epilogue& new_epilogue) const {
  Product* const changed = copy();
  changed->epilogue = new_epilogue;
  return own_op(changed);
}

OpPtr Product::with(const WindowOptions& new_window) const {
  Product* const changed = copy();
  OpPtr owner = own_op(changed);
  changed->convolution->window = new_window;
  return owner;
}

bool PlainProduct::can_pack(const Preparation& c) {
  const Constant* weights = c.constant(kWeights);
  return weights && weights->size() > 0 && compute_type(weights->type()) == ElementType::Float32;
}

}  // namespace onnxlens
