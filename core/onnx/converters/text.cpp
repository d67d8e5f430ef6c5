// Operators on strings and tokens.
#include "ops/text/text.h"

#include <algorithm>
#include <cstring>

#include "onnx/converters/ml_common.h"
#include "ops/text/ngrams.h"

namespace onnxlens::onnx {
namespace {

void string_concat(OnnxNode& node) { node.become(string_concat_op(), {node.input(0), node.input(1)}); }

void string_split(OnnxNode& node) {
  node.become(string_split_op(node.get_string("delimiter", ""), node.get_int("maxsplit", -1), node.site()),
              {node.input(0)});
}

void string_normalizer(OnnxNode& node) {
  node.become(string_normalizer_op({string_list(node, "stopwords"), node.get_flag("is_case_sensitive"),
                                    node.get_enum<CaseChange>("case_change_action", {"NONE", "LOWER", "UPPER"}, "NONE"),
                                    node.get_string("locale", "")}),
              {node.input(0)});
}

void regex_full_match(OnnxNode& node) { node.become(regex_full_match_op(node.get_string("pattern")), {node.input(0)}); }

void tokenizer(OnnxNode& node) {
  Tokenization options = {node.get_strings("separators"), true, node.get_int("mincharnum"), node.get_flag("mark"),
                          node.get_string("pad_value")};
  if (options.fewest_characters < 1) reject("mincharnum is {}, but must be positive", options.fewest_characters);
  const std::string expression = node.get_string("tokenexp", "");
  if (options.patterns.empty() == expression.empty()) reject("it must have exactly one of separators and tokenexp");
  // A lone dot or an empty separator asks for every character, line breaks included.
  const bool by_character = expression == "." || (options.patterns.size() == 1 && options.patterns[0].empty());
  if (by_character || options.patterns.empty()) {
    options.patterns = {by_character ? "(?s)." : expression};
    options.are_separators = false;
  }
  node.become(tokenizer_op(std::move(options)), {node.input(0)});
}

/// ONNX's reference code takes the weights in the order of the columns, and onnxruntime in that of the pool.
Tensor weights_by_column(OnnxNode& node, const Tensor& weights, const Dims& columns) {
  const auto is_inside = [&](int64_t column) { return column >= 0 && column < std::ssize(columns); };
  if (weights.size() != columns.size() || !std::ranges::all_of(columns, is_inside)) return weights;
  Tensor moved = Tensor::zeros(weights.type(), weights.dims());
  for (size_t i = 0; i < columns.size(); ++i) moved.data<float>()[columns[i]] = weights.data<float>()[i];
  const bool is_same = std::memcmp(moved.bytes(), weights.bytes(), weights.byte_size()) == 0;
  return !is_same && node.site().differs("onnxruntime takes the weights in the order of the pool") ? moved : weights;
}

void tf_idf_vectorizer(OnnxNode& node) {
  enum class Mode : uint8_t { Tf, Idf, TfIdf };
  const auto mode = node.get_enum<Mode>("mode", {"TF", "IDF", "TFIDF"});
  const NgramOptions options = {ints_or_strings(node, "pool_int64s", "pool_strings"),
                                node.get_ints("ngram_counts"),
                                node.get_ints("ngram_indexes"),
                                node.get_int("min_gram_length"),
                                node.get_int("max_gram_length"),
                                node.get_int("max_skip_count")};
  Expr counts = operand(node, 0).then(count_ngrams_op(options));
  if (mode == Mode::Idf) counts = counts.apply(BinaryFunction::Min, 1.0);
  const Tensor weights = float_list(node, "weights");
  if (mode == Mode::Tf || weights.size() == 0) return node.set_output(counts);
  node.set_output(counts * constant_expr(node, weights_by_column(node, weights, options.columns)));
}

constexpr Converter kConverters[] = {
    {"RegexFullMatch", {20}, regex_full_match},    {"StringConcat", {20}, string_concat},
    {"StringNormalizer", {10}, string_normalizer}, {"StringSplit", {20}, string_split},
    {"TfIdfVectorizer", {9}, tf_idf_vectorizer},   {"Tokenizer", {1}, tokenizer, 0, Domain::Microsoft},
};

}  // namespace

Converters text_converters() { return kConverters; }

}  // namespace onnxlens::onnx
