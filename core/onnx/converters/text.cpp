// Operators on strings and tokens.
#include "ops/text/text.h"

#include "onnx/converters/ml_common.h"
#include "ops/text/ngrams.h"

namespace onnxlens::onnx {
namespace {

void string_concat(OnnxNode& node) { node.become(string_concat_op(), {node.input(0), node.input(1)}); }

void string_split(OnnxNode& node) {
  node.become(string_split_op(node.get_string("delimiter", ""), node.get_int("maxsplit", -1)), {node.input(0)});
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
  // The text gives a weight to each n-gram of the pool, but runtimes and exporters give one to each column.
  const Tensor weights = float_list(node, "weights");
  node.set_output(mode == Mode::Tf || weights.size() == 0 ? counts : counts * constant_expr(node, weights));
}

constexpr Converter kConverters[] = {
    {"RegexFullMatch", {20}, regex_full_match},    {"StringConcat", {20}, string_concat},
    {"StringNormalizer", {10}, string_normalizer}, {"StringSplit", {20}, string_split},
    {"TfIdfVectorizer", {9}, tf_idf_vectorizer},   {"Tokenizer", {1}, tokenizer, 0, Domain::Microsoft},
};

}  // namespace

Converters text_converters() { return kConverters; }

}  // namespace onnxlens::onnx
