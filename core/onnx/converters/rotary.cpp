// Rotary position embeddings: the standard's, and onnxruntime's for text and for pictures.
#include "onnx/converters/heads.h"
#include "ops/shape/gather.h"
#include "ops/shape/movement.h"

namespace onnxlens::onnx {
namespace {

RotaryOptions read_rotary_options(OnnxNode& node) {
  const int64_t width = node.get_int("rotary_embedding_dim", 0);
  if (width < 0) reject("rotary_embedding_dim is {}, but must not be negative", width);
  return {width, node.get_flag("interleaved")};
}

int64_t last_size(const Value* value) { return value->type.dims.empty() ? kUnknownDim : value->type.dims.back(); }

/// onnxruntime accepts a table as wide as half a head where less is rotated. It then reads the table's elements in
/// order, as rows of the width that it needs.
Expr needed_part(Expr table, Expr heads, const RotaryOptions& options, const DialectSite& site) {
  const int64_t columns = options.width / 2, given = last_size(table), head_size = last_size(heads);
  if (columns == 0 || given <= columns || (is_known(head_size) && given != head_size / 2)) return table;
  site.tolerate("a rotary table has {} columns, where rotary_embedding_dim takes {}", given, columns);
  return leading(table.reshape({-1}), 0, table.shape(0, 1) * columns).reshape({-1, columns});
}

void rotary_embedding(OnnxNode& node) {
  const RotaryOptions options = read_rotary_options(node);
  const int64_t heads = node.get_int("num_heads", 0);
  lower(node, "RotaryEmbedding", 4, 1, [=](Lowering& l) {
    const Expr x = l.input(0, 3, 4);
    const Expr positions = checked_positions(l.optional(3, 2, 2));
    const size_t rank = positions ? 2 : 3;
    const Expr rotated =
        rotate_heads(split_heads(x, heads), l.input(1, rank, rank), l.input(2, rank, rank), positions, options);
    l.set_output(0, x->type.dims.size() == 3 ? merge_heads(rotated) : rotated);
  });
}

/// For each column of the tables, which of time, height and width gives its position.
Dims read_column_axes(OnnxNode& node) {
  constexpr int64_t kAxes = 3, kMostColumns = 1 << 16;
  const Dims sections = node.get_ints("mrope_section");
  if (sections.size() != kAxes || !all_known(sections) || std::ranges::max(sections) > kMostColumns)
    reject("mrope_section is {}, but must be three sizes", sections);
  const int64_t layout = node.get_int("mrope_layout", 0);
  if (layout != 0 && layout != 1) reject("mrope_layout is {}, not 0 or 1", layout);
  Dims axes;
  for (int64_t axis = 0; axis < kAxes; ++axis) axes.append(Dims::filled(sections[axis], axis));
  // Interleaved, the axes take turns, and time has the turns of one whose section is used up.
  for (int64_t column = 0; layout == 1 && column < std::ssize(axes); ++column)
    axes[column] = column / kAxes < sections[column % kAxes] ? column % kAxes : 0;
  return axes;
}

/// onnxruntime's two, whose positions come second. For text, a single position is where the sequence starts. For
/// pictures there are three sets of positions, and each column of the tables follows one.
void contrib_rotary_embedding(OnnxNode& node) {
  const bool has_three_axes = node.variant<bool>();
  // onnxruntime's kernel for text does not apply the scale. Packed batching only lifts its limit on the length.
  const float scale = node.get_float("scale", 1);
  node.ignore("is_packed_batching");
  const RotaryOptions options = read_rotary_options(node);
  const int64_t heads = node.get_int("num_heads", 0);
  const Dims column_axes = has_three_axes ? read_column_axes(node) : Dims();
  const DialectSite site = node.site();
  const auto body = [=](Lowering& l) {
    const Expr x = l.input(0, 3, 4);
    Expr tables[] = {l.input(2, 2, 2), l.input(3, 2, 2)};
    Expr positions = checked_positions(has_three_axes ? l.input(1, 3, 3) : l.input(1, 0, 2));
    const int64_t implied_heads = last_size(x) / 2 / std::max<int64_t>(last_size(tables[0]), 1);
    const Expr split = split_heads(x, heads > 0 || options.width > 0 ? heads : implied_heads);
    if (positions->type.dims.size() < 2)
      positions = positions.reshape({1, 1}) + positions_along(split, 2).cast_like(positions);
    for (Expr& table : tables) table = needed_part(table, split, options, site);
    if (has_three_axes) {
      const Expr by_column = positions.gather(l.builder.ints(column_axes)).transpose({1, 2, 0});
      const Expr rows = by_column.reshape({-1, std::ssize(column_axes)});
      for (Expr& table : tables) {
        table = table.then(gather_elements_op(0), {rows}).reshape(by_column.shape());
        if (scale != 1) table = table * scale;
      }
      positions = {l.builder, nullptr};
    }
    const Expr rotated = rotate_heads(split, tables[0], tables[1], positions, options);
    l.set_output(0, x->type.dims.size() == 3 ? merge_heads(rotated) : rotated);
  };
  const bool knows_tables = is_known(last_size(node.input(2))) && is_known(last_size(node.input(3)));
  const bool knows_heads = heads > 0 || (knows_tables && is_known(last_size(node.input(0))));
  lower(node, has_three_axes ? "MRotaryEmbedding" : "RotaryEmbedding", 4, 1, body,
        knows_heads && (knows_tables || options.width == 0));
}

constexpr Converter kConverters[] = {
    {"RotaryEmbedding", {23}, rotary_embedding},
    {"MRotaryEmbedding", {1}, contrib_rotary_embedding, 1, Domain::Microsoft},
    {"RotaryEmbedding", {1}, contrib_rotary_embedding, 0, Domain::Microsoft},
};

}  // namespace

Converters rotary_converters() { return kConverters; }

}  // namespace onnxlens::onnx
