#include "passes/products/open_product.h"

#include "ops/quantized/integer_product.h"
#include "ops/shape/movement.h"
#include "ops/shape/transpose.h"
#include "ops/shape/view.h"
#include "passes/rewrite/match.h"

namespace onnxlens {

bool Columns::fits(const Value* value) const {
  const Dims& own = value->type.dims;
  if (!value->type.has_rank || own.size() > dims.size()) return false;
  for (size_t i = 0, at = dims.size() - own.size(); i < own.size(); ++i, ++at) {
    if (own[i] != 1 && (at != axis || !same_dim(own[i], dims[at]))) return false;
  }
  return true;
}

Value* Columns::spread(Builder& builder, Value* value) const {
  if (!value->type.dims.empty() && same_dim(product_of_dims(value->type.dims), count()))
    return flattened(builder, value);
  return is_known(count()) ? builder.emit(expand_op(), {flattened(builder, value), builder.ints({count()})}) : nullptr;
}

Value* flattened(Builder& builder, Value* value) {
  return value->type.dims.size() <= 1 ? value : builder.emit(reshape_op(), {value, builder.ints({-1})});
}

OpenProduct::OpenProduct(const Node& node, const Product& product)
    : op(&product),
      result(node.output()),
      epilogue(product.epilogue),
      is_channels_first(node.is(OpKind::ChannelsFirst)),
      inputs_(node.inputs) {}

std::optional<OpenProduct> OpenProduct::behind(const Value* value) {
  const Node* node = value->only_user() ? value->producer : nullptr;
  const Product* product = node ? unwrapped(*node->op).as<Product>() : nullptr;
  if (!product || !is_well_typed(*node)) return std::nullopt;
  const bool has_ended =
      product->epilogue.activation != Activation() || node->input(product->operands.result_zero_point);
  // Products of float64 and of plain integers have no kernel with an epilogue.
  if (has_ended || !(is_computed_as_float32(value) || product->as<IntegerProduct>())) return std::nullopt;
  return OpenProduct(*node, *product);
}

void OpenProduct::set(size_t operand, Value* value) {
  inputs_.resize(std::max(inputs_.size(), operand + 1));
  inputs_[operand] = value;
}

std::optional<Columns> OpenProduct::columns() const {
  const Dims& dims = result->type.dims;
  if (dims.empty() || !op->has_columns(get(Product::kWeights)->type.dims)) return std::nullopt;
  return Columns{dims, is_channels_first ? 1 : dims.size() - 1};
}

bool OpenProduct::may_round_otherwise(const Value* value) const {
  // No two runtimes round a quantised product alike, so the next quantisation cannot depend on it.
  const bool is_quantized = op->as<IntegerProduct>() || op->kind() == OpKind::BlockMatMul;
  return value->sensitivity <= (is_quantized ? Sensitivity::Quantized : Sensitivity::Smooth);
}

bool OpenProduct::replace(Rewriter& rewriter, Value* value) const {
  const OpPtr changed = op->with(epilogue);
  return rewriter.replace(value, is_channels_first ? channels_first(changed) : changed, inputs_);
}

}  // namespace onnxlens
