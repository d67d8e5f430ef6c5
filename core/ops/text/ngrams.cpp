#include "ops/text/ngrams.h"

#include <algorithm>
#include <unordered_map>

#include "base/work.h"
#include "ops/ml/vocabulary.h"

namespace onnxlens {
namespace {

class CountNgrams final : public Op {
 public:
  explicit CountNgrams(const NgramOptions& options)
      : Op("CountNgrams"),
        tokens_(options.pool),
        first_tokens_(options.pool.size() + 1),
        shortest_(options.shortest),
        longest_(options.longest),
        most_skipped_(options.most_skipped) {
    if (shortest_ < 1 || longest_ < shortest_ || most_skipped_ < 0) {
      reject("it asks for n-grams of {} to {} tokens that skip up to {}", shortest_, longest_, most_skipped_);
    }
    const Tensor pool = tokens_.find(options.pool);
    size_t grams = 0;
    for (size_t length = 1; length <= options.starts.size(); ++length) {
      const int64_t begin = options.starts[length - 1];
      const int64_t end = length < options.starts.size() ? options.starts[length] : tokens_.size();
      if (begin < 0 || end < begin || end > tokens_.size() || (end - begin) % static_cast<int64_t>(length) != 0) {
        reject("ngram_counts {} does not divide a pool of {} into whole n-grams", options.starts, tokens_.size());
      }
      for (auto at = static_cast<size_t>(begin); at < static_cast<size_t>(end); at += length) {
        if (grams == options.columns.size())
          reject("ngram_indexes has {} entries, fewer than the pool has n-grams", grams);
        add({pool.data<int64_t>() + at, length}, options.columns[grams++]);
      }
    }
    for (const int64_t column : options.columns) {
      if (column < 0 || column >= INT32_MAX) reject("ngram_indexes holds {}: out of range", column);
      width_ = std::max(width_, column + 1);
    }
  }

  void infer(Inference& c) const override {
    tokens_.expect_like_keys(c.element(0));
    c.expect_rank(0, 0, 2);
    if (!c.has_rank(0)) return c.set(0, ElementType::Float32);
    c.set(0, ElementType::Float32, c.rank(0) == 2 ? Dims{c.dims(0)[0], width_} : Dims{width_});
  }

  void eval(Evaluation& c) const override {
    const Tensor tokens = tokens_.find(c.input(0));
    Tensor& counts = c.output();
    std::memset(counts.bytes(), 0, counts.byte_size());
    const size_t rows = counts.size() / static_cast<size_t>(width_);
    const size_t length = tokens.size() / rows;
    spend_work(4 * kScalarStep * static_cast<double>(tokens.size()) * static_cast<double>(widest_stride(length)) *
               static_cast<double>(std::min<int64_t>(longest_, longest_in_pool_ + 1)));
    for (size_t row = 0; row < rows; ++row) {
      count({tokens.data<int64_t>() + row * length, length}, counts.data<float>() + row * static_cast<size_t>(width_));
    }
  }

 private:
  /// A node of the trie: the n-grams that begin with some tokens.
  struct Prefix {
    /// Zero for a token that begins none.
    size_t id = 0;
    int64_t column = -1;
    /// A bit for each token that may follow, by its number modulo 64, which spares most lookups.
    uint64_t followers = 0;
  };

  static uint64_t edge(const Prefix& prefix, int64_t token) {
    return uint64_t{prefix.id} << 32 | static_cast<uint64_t>(token);
  }
  static uint64_t bit_of(int64_t token) { return uint64_t{1} << (token % 64); }

  void add(std::span<const int64_t> gram, int64_t column) {
    Prefix* prefix = nullptr;
    for (const int64_t token : gram) {
      if (prefix) prefix->followers |= bit_of(token);
      prefix = prefix ? &trie_[edge(*prefix, token)] : &first_tokens_[static_cast<size_t>(token)];
      if (prefix->id == 0) prefix->id = ++prefixes_;
    }
    prefix->column = column;
    longest_in_pool_ = std::ssize(gram);
  }

  const Prefix* after(const Prefix& prefix, int64_t token) const {
    if ((prefix.followers & bit_of(token)) == 0) return nullptr;
    const auto found = trie_.find(edge(prefix, token));
    return found == trie_.end() ? nullptr : &found->second;
  }

  size_t widest_stride(size_t tokens) const {
    return longest_ == 1 ? 1 : static_cast<size_t>(std::min(most_skipped_, static_cast<int64_t>(tokens))) + 1;
  }

  void count(std::span<const int64_t> tokens, float* counts) const {
    const size_t widest = widest_stride(tokens.size());
    for (size_t stride = 1; stride <= widest; ++stride) {
      // A single token is the same at every stride, and counts once.
      const int64_t shortest = std::max<int64_t>(shortest_, stride == 1 ? 1 : 2);
      for (size_t first = 0; first < tokens.size(); ++first) {
        const Prefix* prefix = &first_tokens_[static_cast<size_t>(tokens[first])];
        int64_t length = 1;
        for (size_t next = first + stride; prefix; next += stride, ++length) {
          if (length >= shortest && prefix->column >= 0) ++counts[prefix->column];
          prefix = next < tokens.size() && length < longest_ ? after(*prefix, tokens[next]) : nullptr;
        }
      }
    }
  }

  Vocabulary tokens_;
  /// By token; the last is for those outside the pool.
  std::vector<Prefix> first_tokens_;
  std::unordered_map<uint64_t, Prefix> trie_;
  size_t prefixes_ = 0;
  int64_t width_ = 0;
  int64_t longest_in_pool_ = 0;
  int64_t shortest_;
  int64_t longest_;
  int64_t most_skipped_;
};

}  // namespace

OpPtr count_ngrams_op(const NgramOptions& options) { return make_op<CountNgrams>(options); }

}  // namespace onnxlens
