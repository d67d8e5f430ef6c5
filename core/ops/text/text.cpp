#include "ops/text/text.h"

#include <algorithm>

#include "base/host_text.h"
#include "base/utf8.h"
#include "base/work.h"
#include "kernels/movement/strided.h"
#include "ops/ml/vocabulary.h"
#include "ops/text/regex.h"

namespace onnxlens {
namespace {

constexpr ElementType kString = ElementType::String;

std::span<const Text> texts_of(const Tensor& tensor) { return {tensor.data<Text>(), tensor.size()}; }

class StringConcat final : public Op {
 public:
  StringConcat() : Op("StringConcat") {}

  void infer(Inference& c) const override {
    for (const size_t operand : {0, 1}) c.expect_one_of(operand, {kString});
    c.set(0, c.ranks_known() ? Type::tensor(kString, broadcast_dims(c.dims(0), c.dims(1))) : Type::tensor(kString));
  }

  void eval(Evaluation& c) const override {
    Tensor& result = c.output();
    Tensor tails(kString, result.dims());
    for (const size_t operand : {0, 1}) {
      const Tensor& from = c.input(operand);
      kernels::movement::copy_strided(from.bytes(), kernels::movement::broadcast_strides(from.dims(), result.rank()),
                                      (operand == 0 ? result : tails).bytes(), strides_of(result.dims()), result.dims(),
                                      sizeof(Text));
    }
    for (size_t i = 0; i < result.size(); ++i) {
      Text& text = result.data<Text>()[i];
      text = c.make_text(std::string(text.view()).append(tails.data<Text>()[i].view()));
    }
  }
};

/// Strings gain a last axis, as long as the most pieces that any has.
void infer_pieces(Inference& c) {
  c.expect_one_of(0, {kString});
  Dims dims = c.dims(0);
  dims.push_back(kUnknownDim);
  c.set(0, c.has_rank(0) ? Type::tensor(kString, dims) : Type::tensor(kString));
}

class Tokenizer final : public Op {
 public:
  explicit Tokenizer(Tokenization options) : Op("Tokenizer"), options_(std::move(options)) {
    for (const std::string& pattern : options_.patterns) regexes_.emplace_back(pattern);
  }

  void infer(Inference& c) const override { infer_pieces(c); }

  void eval(Evaluation& c) const override {
    const std::span<const Text> texts = texts_of(c.input(0));
    std::vector<std::vector<std::string_view>> rows(texts.size());
    size_t width = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      rows[i] = tokens_of(texts[i].view());
      width = std::max(width, rows[i].size());
    }
    const bool marks = options_.marks_ends && width > 0;
    if (marks) width += 2;
    Dims dims = c.input(0).dims();
    dims.push_back(static_cast<int64_t>(width));
    Tensor result = c.allocate(0, kString, dims);
    std::fill_n(result.data<Text>(), result.size(), c.make_text(options_.padding));
    for (size_t i = 0; i < rows.size(); ++i) {
      Text* next = result.data<Text>() + i * width;
      if (marks) *next++ = c.make_text("\x02");
      for (const std::string_view token : rows[i]) *next++ = c.make_text(std::string(token));
      if (marks) *next = c.make_text("\x03");
    }
  }

 private:
  std::vector<std::string_view> tokens_of(std::string_view text) const {
    std::vector<std::string_view> tokens = {text};
    for (const Regex& regex : regexes_) {
      spend_work(kScalarStep);
      for (const std::string_view whole : std::exchange(tokens, {})) cut(regex, whole, tokens);
    }
    return tokens;
  }

  /// As in onnxruntime, an empty separator drops the character after it, and a token that is too short only its first.
  void cut(const Regex& regex, std::string_view text, std::vector<std::string_view>& tokens) const {
    const auto keep = [&](std::string_view piece) {
      const bool is_long_enough = static_cast<int64_t>(count_characters(piece)) >= options_.fewest_characters;
      if (is_long_enough) tokens.push_back(piece);
      return is_long_enough;
    };
    size_t from = 0;
    while (const std::optional<std::string_view> match = regex.find(text, from)) {
      const size_t start = match->data() - text.data();
      if (options_.are_separators) keep(text.substr(from, start - from));
      const bool is_used = options_.are_separators ? !match->empty() : keep(*match);
      if (start == text.size()) return;
      std::string_view rest = text.substr(is_used ? start + match->size() : start);
      if (!is_used) take_character(rest);
      from = text.size() - rest.size();
    }
    if (options_.are_separators) keep(text.substr(from));
  }

  Tokenization options_;
  std::vector<Regex> regexes_;
};

class StringSplit final : public Op {
 public:
  StringSplit(std::string delimiter, int64_t most_splits, DialectSite site)
      : Op("StringSplit"), delimiter_(std::move(delimiter)), most_splits_(most_splits), site_(site) {}

  void infer(Inference& c) const override {
    infer_pieces(c);
    c.set_like(1, 0, ElementType::Int64);
  }

  void eval(Evaluation& c) const override {
    const std::span<const Text> texts = texts_of(c.input(0));
    Dims dims = c.input(0).dims();
    Tensor counts = c.allocate(1, ElementType::Int64, dims);
    dims.push_back(0);
    for (size_t i = 0; i < texts.size(); ++i) {
      counts.data<int64_t>()[i] = split(texts[i].view(), [](std::string_view /*piece*/) {});
      dims.back() = std::max(dims.back(), counts.data<int64_t>()[i]);
    }
    Tensor pieces = c.allocate(0, kString, dims);
    std::fill_n(pieces.data<Text>(), pieces.size(), Text());
    for (size_t i = 0; i < texts.size(); ++i) {
      Text* next = pieces.data<Text>() + i * static_cast<size_t>(dims.back());
      split(texts[i].view(), [&](std::string_view piece) { *next++ = c.make_text(std::string(piece)); });
    }
  }

  void describe(Attributes& attributes) const override {
    attributes.add("delimiter", quote(delimiter_));
    if (most_splits_ >= 0) attributes.add("most_splits", most_splits_);
  }

 private:
  /// Returns the number of pieces.
  int64_t split(std::string_view rest, FunctionRef<void(std::string_view)> take) const {
    constexpr std::string_view kSpaces = " \t\n\v\f\r";
    const bool at_spaces = delimiter_.empty();
    spend_work(static_cast<double>(rest.size()) * static_cast<double>(delimiter_.size()));
    if (at_spaces) rest = rest.substr(0, rest.find_last_not_of(kSpaces) + 1);
    if (rest.empty() && (at_spaces || site_.differs("an empty text is one piece, and none in onnxruntime"))) return 0;
    for (int64_t splits = 0;; ++splits) {
      if (at_spaces) rest.remove_prefix(rest.find_first_not_of(kSpaces));
      size_t end = at_spaces ? rest.find_first_of(kSpaces) : rest.find(delimiter_);
      if (splits == most_splits_) end = std::string_view::npos;
      take(rest.substr(0, end));
      if (end == std::string_view::npos) return splits + 1;
      rest.remove_prefix(end + delimiter_.size());
    }
  }

  std::string delimiter_;
  int64_t most_splits_;
  DialectSite site_;
};

class StringNormalizer final : public Op {
 public:
  explicit StringNormalizer(Normalization options)
      : Op("StringNormalizer"), options_(std::move(options)), stopwords_(comparable(options_.stopwords)) {}

  void infer(Inference& c) const override {
    c.expect_one_of(0, {kString});
    if (!c.has_rank(0)) return c.set(0, kString);
    Dims dims = c.rank(0) == 1 ? Dims{kUnknownDim} : Dims{1, kUnknownDim};
    c.expect_dims(0, dims);
    c.set(0, kString, std::move(dims));
  }

  void eval(Evaluation& c) const override {
    const Tensor& words = c.input(0);
    const Tensor places = stopwords_.find(stopwords_.size() == 0 ? words : comparable(words));
    const auto* place = places.data<int64_t>();
    Dims dims = words.dims();
    dims.back() = std::max<int64_t>(std::count(place, place + places.size(), stopwords_.size()), 1);
    Tensor result = c.allocate(0, kString, dims);
    auto* kept = result.data<Text>();
    *kept = Text();
    for (const Text& word : texts_of(words)) {
      if (*place++ != stopwords_.size()) continue;
      *kept++ = options_.change == CaseChange::None ? word : c.make_text(changed(word, options_.change));
    }
  }

 private:
  std::string changed(Text word, CaseChange change) const {
    std::string text(word.view());
    // The host is slow to call. Only an i has a case that depends on the language, and then only if one is named.
    const auto is_plain = [&](unsigned char c) { return c < 0x80 && (options_.locale.empty() || (c | 0x20) != 'i'); };
    if (std::ranges::all_of(text, is_plain)) {
      const char first = change == CaseChange::Upper ? 'a' : 'A';
      for (char& c : text) c = static_cast<char>(c >= first && c < first + 26 ? c ^ 0x20 : c);
      return text;
    }
    spend_work(kHostCall);
    return host_text().change_case(text, change == CaseChange::Upper, options_.locale);
  }

  Tensor comparable(const Tensor& words) const {
    if (options_.is_case_sensitive) return words;
    std::vector<std::string> lowered(words.size());
    for (size_t i = 0; i < lowered.size(); ++i) lowered[i] = changed(words.data<Text>()[i], CaseChange::Lower);
    return Tensor::of_strings(words.dims(), lowered);
  }

  Normalization options_;
  Vocabulary stopwords_;
};

class RegexFullMatch final : public Op {
 public:
  explicit RegexFullMatch(std::string pattern) : Op("RegexFullMatch"), pattern_(std::move(pattern)), regex_(pattern_) {}

  void infer(Inference& c) const override {
    c.expect_one_of(0, {kString});
    c.set_like(0, 0, ElementType::Bool);
  }
  void eval(Evaluation& c) const override {
    bool* matches = c.output().data<bool>();
    for (const Text& text : texts_of(c.input(0))) *matches++ = regex_.matches_whole(text.view());
  }
  void describe(Attributes& attributes) const override { attributes.add("pattern", quote(pattern_)); }

 private:
  std::string pattern_;
  Regex regex_;
};

}  // namespace

OpPtr string_concat_op() { return make_op<StringConcat>(); }
OpPtr string_split_op(std::string delimiter, int64_t most_splits, DialectSite site) {
  return make_op<StringSplit>(std::move(delimiter), most_splits, site);
}
OpPtr string_normalizer_op(Normalization options) { return make_op<StringNormalizer>(std::move(options)); }
OpPtr tokenizer_op(Tokenization options) { return make_op<Tokenizer>(std::move(options)); }
OpPtr regex_full_match_op(std::string pattern) { return make_op<RegexFullMatch>(std::move(pattern)); }

}  // namespace onnxlens
