#include "onnx/converters/heads.h"

#include "ops/math/generate.h"
#include "ops/shape/gather.h"
#include "ops/shape/movement.h"

namespace onnxlens::onnx {
namespace {

Expr with_last_axes(Expr x, const Dims& sizes, Value* last) {
  return x.reshape(Expr(x.builder(), x.builder().ints(sizes)).then(concat_op(0), {last}), false);
}

Expr swap_heads_and_length(Expr x) { return x.transpose({0, 2, 1, 3}); }

}  // namespace

Expr split_heads(Expr x, int64_t heads) {
  if (x->type.dims.size() == 4) return x;
  const int64_t width = x->type.dims.empty() ? kUnknownDim : x->type.dims.back();
  if (heads < 1) reject("an input with three axes needs a positive number of heads");
  if (is_known(width) && width % heads != 0) reject("a width of {} does not split into {} heads", width, heads);
  return swap_heads_and_length(with_last_axes(x, {0, 0, heads}, x.shape(2) / heads));
}

Expr merge_heads(Expr x) { return with_last_axes(swap_heads_and_length(x), {0, 0}, x.shape(1, 2) * x.shape(3)); }

Expr after_past(Value* past, Expr x) { return past ? Expr(x.builder(), past).then(concat_op(2), {x}) : x; }

Expr leading(Expr x, int64_t axis, Value* count) {
  return x.then(slice_op(), {x.builder().ints({0}), count, x.builder().ints({axis})});
}

Expr positions_along(Expr x, int64_t axis) {
  const Expr count = x.shape(axis, axis + 1).reshape(Dims());
  return count.number(0).then(range_op(), {count, count.number(1)});
}

Expr checked_positions(Expr given) { return given ? given.then(non_negative_op("a position")) : given; }

Expr rotate_heads(Expr x, Expr cos, Expr sin, Value* positions, RotaryOptions options) {
  const auto rows = [&](Expr table) { return (positions ? table.gather(positions) : table).unsqueeze({1}); };
  return x.then(rotary_op(options), {rows(cos), rows(sin)});
}

AttentionOptions read_contrib_scale(OnnxNode& node) {
  AttentionOptions options;
  if (const float scale = node.get_float("scale", 0); scale != 0) options.scale = scale;
  return options;
}

Expr emit_attention(Lowering& lowering, const AttentionOptions& options, std::initializer_list<Value*> operands,
                    size_t scores_output) {
  const size_t results = scores_output < lowering.outputs.size() ? 2 : 1;
  const Node* attention = lowering.builder.emit_node(attention_op(options), operands, results);
  lowering.set_output(scores_output, attention->outputs.back());
  return {lowering.builder, attention->output()};
}

}  // namespace onnxlens::onnx
