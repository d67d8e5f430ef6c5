// The operators of ai.onnx.ml that prepare features and present results.
#include <cmath>

#include "ir/convert.h"
#include "onnx/converters/ml_common.h"
#include "ops/ml/vocabulary.h"
#include "ops/shape/gather.h"
#include "ops/shape/movement.h"
#include "ops/shape/view.h"

namespace onnxlens::onnx {
namespace {

void array_feature_extractor(OnnxNode& node) {
  const Expr chosen = operand(node, 0).gather(operand(node, 1).then(non_negative_op("an index")).reshape({-1}), -1);
  // Exporters count on a vector giving one row.
  node.set_output(chosen.expand(node.builder().ints({1, 1})));
}

void binarizer(OnnxNode& node) {
  const Expr x = operand(node, 0);
  node.set_output((x.cast(ElementType::Float64) > node.get_float("threshold", 0)).cast_like(x));
}

/// One value, or one for each feature along the last axis.
Expr per_feature(OnnxNode& node, const Tensor& values) {
  return constant_expr(node, values.size() == 1 ? values.reshaped({}) : values);
}

void imputer(OnnxNode& node) {
  const Expr x = operand(node, 0);
  const Tensor floats = float_list(node, "imputed_value_floats");
  const Tensor ints = int_list(node, "imputed_value_int64s");
  const float replaced_float = node.get_float("replaced_value_float", 0);
  const Expr replaced_int = per_feature(node, Tensor::of_ints(Dims{node.get_int("replaced_value_int64", 0)}));
  if ((floats.size() == 0) == (ints.size() == 0)) reject("it must have exactly one list of imputed values");
  const Expr imputed = per_feature(node, ints.size() > 0 ? ints : floats).cast_like(x);
  if (ints.size() == 0 && std::isnan(replaced_float))
    return node.set_output(x.apply(BinaryFunction::Equal, x).select(x, imputed));
  const Expr replaced = ints.size() > 0 ? replaced_int.cast_like(x) : x.number(replaced_float);
  node.set_output(x.apply(BinaryFunction::Equal, replaced).select(imputed, x));
}

void scaler(OnnxNode& node) {
  const Expr given = operand(node, 0);
  Expr x = given->type.element == ElementType::Float64 ? given : given.cast(ElementType::Float32);
  const Tensor offset = float_list(node, "offset");
  const Tensor scale = float_list(node, "scale");
  if (offset.size() > 0) x = x - per_feature(node, offset).cast_like(x);
  if (scale.size() > 0) x = x * per_feature(node, scale).cast_like(x);
  node.set_output(x.cast(ElementType::Float32));
}

void normalizer(OnnxNode& node) {
  enum class Norm : uint8_t { Max, L1, L2 };
  const auto norm = node.get_enum<Norm>("norm", {"MAX", "L1", "L2"}, "MAX");
  const Expr x = operand(node, 0).cast(ElementType::Float32);
  Expr size = norm == Norm::L2 ? x * x : x;
  if (norm == Norm::L1) size = x.apply(UnaryFunction::Abs);
  size = size.reduce(norm == Norm::Max ? ReduceFunction::Max : ReduceFunction::Sum, {-1});
  if (norm == Norm::L2) size = size.apply(UnaryFunction::Sqrt);
  node.set_output(x / size.apply(BinaryFunction::Equal, 0.0).select(size.number(1), size));
}

void feature_vectorizer(OnnxNode& node) {
  const Dims widths = node.get_ints("inputdimensions");
  if (widths.size() != node.input_count())
    reject("it has {} inputs but {} inputdimensions", node.input_count(), widths.size());
  Values parts;
  for (size_t i = 0; i < widths.size(); ++i) {
    if (widths[i] < 0) reject("inputdimensions holds the negative size {}", widths[i]);
    Expr rows = operand(node, i).cast(ElementType::Float32).expand(node.builder().ints({1, 1})).then(flatten_op(1));
    // An input is cut or padded to its stated width.
    if (rows->type.dims.size() != 2 || rows->type.dims[1] != widths[i]) {
      rows = rows.then(pad_op(PadMode::Constant), {node.builder().ints({0, 0, 0, widths[i]})}).slice(1, 0, widths[i]);
    }
    parts.push_back(rows);
  }
  node.set_output(concat(node, 1, parts));
}

/// The values of the keys in input 0. `fallback` is for any other.
void translate(OnnxNode& node, const Tensor& keys, const Tensor& values, const Tensor& fallback) {
  if (keys.size() != values.size()) reject("it has {} keys but {} values", keys.size(), values.size());
  if (fallback.type() != values.type() || fallback.size() != 1)
    reject("its default is {} but its values are {}", fallback, values);
  const Expr table =
      concat(node, 0, {constant_expr(node, values).reshape({-1}), constant_expr(node, fallback).reshape({1})});
  node.set_output(table.gather(operand(node, 0).then(lookup_op(keys)), 0));
}

Tensor default_value(OnnxNode& node, ElementType type) {
  const std::string text = node.get_string("default_string", "_Unused");
  const Tensor integer = Tensor::of_ints(Dims{node.get_int("default_int64", -1)});
  const Tensor real = scalar_tensor(ElementType::Float32, node.get_float("default_float", -0.0F));
  if (node.has("default_tensor")) return node.get_tensor("default_tensor")->load();
  if (type == ElementType::String) return Tensor::of_strings({}, {&text, 1});
  return converted(is_float(type) ? real : integer, type);
}

/// From strings to integers or back, as the input's type tells.
void translate_either_way(OnnxNode& node, const Tensor& strings, const Tensor& ints) {
  const ElementType given = node.input(0)->type.element;
  if (given == ElementType::Unknown) fail(ErrorCode::Unsupported, "the type of its input must be known before it runs");
  const Tensor& values = given == ElementType::String ? ints : strings;
  translate(node, given == ElementType::String ? strings : ints, values, default_value(node, values.type()));
}

void category_mapper(OnnxNode& node) {
  translate_either_way(node, string_list(node, "cats_strings"), int_list(node, "cats_int64s"));
}

void label_encoder_1(OnnxNode& node) {
  const Tensor classes = string_list(node, "classes_strings");
  translate_either_way(node, classes, Tensor::of_ints(Dims::iota(classes.size())));
}

/// The keys or the values, from whichever attribute holds them.
Tensor encoder_side(OnnxNode& node, const char* side) {
  const std::string tensor = format("{}_tensor", side);
  Tensor found = node.has(tensor.c_str()) ? node.get_tensor(tensor.c_str())->load() : Tensor();
  for (const Tensor& list :
       {float_list(node, format("{}_floats", side).c_str()), int_list(node, format("{}_int64s", side).c_str()),
        string_list(node, format("{}_strings", side).c_str())}) {
    if (list.size() == 0) continue;
    if (found) reject("it has more than one list of {}", side);
    found = list;
  }
  if (!found) reject("it has no {}", side);
  return found;
}

void label_encoder_2(OnnxNode& node) {
  const Tensor values = encoder_side(node, "values");
  translate(node, encoder_side(node, "keys"), values, default_value(node, values.type()));
}

void one_hot_encoder(OnnxNode& node) {
  const Tensor categories = ints_or_strings(node, "cats_int64s", "cats_strings");
  const Expr places = operand(node, 0).then(lookup_op(categories, !node.get_flag("zeros", true)));
  node.become(one_hot_rows_op(static_cast<int64_t>(categories.size())), {places});
}

const Values& map_entries(OnnxNode& node, bool sorts) {
  return node.builder().emit_node(map_entries_op(sorts), {node.input(0)}, 2)->outputs;
}

void dict_vectorizer(OnnxNode& node) {
  const Tensor vocabulary = ints_or_strings(node, "int64_vocabulary", "string_vocabulary");
  const Values& entries = map_entries(node, false);
  node.become(sparse_row_op(vocabulary.dims()[0]), {node.emit(lookup_op(vocabulary), {entries[0]}), entries[1]});
}

void cast_map(OnnxNode& node) {
  constexpr ElementType kTypes[] = {ElementType::Float32, ElementType::String, ElementType::Int64};
  const ElementType type = kTypes[node.get_choice("cast_to", {"TO_FLOAT", "TO_STRING", "TO_INT64"}, "TO_FLOAT")];
  const bool is_dense = node.get_choice("map_form", {"DENSE", "SPARSE"}, "DENSE") == 0;
  const int64_t length = node.get_int("max_map", 1);
  const Values& entries = map_entries(node, is_dense);
  const Expr values = Expr(node, entries[1]).cast(type);
  if (is_dense) return node.set_output(values.unsqueeze({0}));
  if (length < 1) reject("max_map is {}, but must be positive", length);
  node.become(sparse_row_op(length), {entries[0], values});
}

void zip_map(OnnxNode& node) {
  const Tensor labels = ints_or_strings(node, "classlabels_int64s", "classlabels_strings");
  node.become(zip_map_op(), {feature_rows(node), constant_expr(node, labels)});
}

constexpr Converter kConverters[] = {
    {"ArrayFeatureExtractor", {1}, array_feature_extractor, 0, Domain::Ml},
    {"Binarizer", {1}, binarizer, 0, Domain::Ml},
    {"CastMap", {1}, cast_map, 0, Domain::Ml},
    {"CategoryMapper", {1}, category_mapper, 0, Domain::Ml},
    {"DictVectorizer", {1}, dict_vectorizer, 0, Domain::Ml},
    {"FeatureVectorizer", {1}, feature_vectorizer, 0, Domain::Ml},
    {"Imputer", {1}, imputer, 0, Domain::Ml},
    {"LabelEncoder", {1}, label_encoder_1, 0, Domain::Ml},
    {"LabelEncoder", {2, 4}, label_encoder_2, 0, Domain::Ml},
    {"Normalizer", {1}, normalizer, 0, Domain::Ml},
    {"OneHotEncoder", {1}, one_hot_encoder, 0, Domain::Ml},
    {"Scaler", {1}, scaler, 0, Domain::Ml},
    {"ZipMap", {1}, zip_map, 0, Domain::Ml},
};

}  // namespace

Converters ml_features_converters() { return kConverters; }

}  // namespace onnxlens::onnx
