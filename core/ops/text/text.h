#pragma once

#include <string>
#include <vector>

#include "ir/dialect.h"
#include "ir/op.h"

// Operators on strings.
namespace onnxlens {

enum class CaseChange : uint8_t { None, Lower, Upper };

struct Normalization {
  Tensor stopwords;
  bool is_case_sensitive = false;
  CaseChange change = CaseChange::None;
  std::string locale;
};

struct Tokenization {
  /// Applied in turn, each to the pieces that the one before left.
  std::vector<std::string> patterns;
  /// Whether they match what lies between tokens, or the tokens themselves.
  bool are_separators = false;
  int64_t fewest_characters = 1;
  /// Whether each string's tokens go between U+0002 and U+0003.
  bool marks_ends = false;
  std::string padding;
};

/// (a, b), broadcast.
OpPtr string_concat_op();
/// Gives the pieces along a new last axis, padded with empty strings, and their counts. An empty delimiter stands for
/// runs of white space, and a negative limit for none.
OpPtr string_split_op(std::string delimiter, int64_t most_splits, DialectSite site);
/// On [n] or [1, n]. When it drops every string it leaves one empty one.
OpPtr string_normalizer_op(Normalization options);
/// Gives the tokens along a new last axis.
OpPtr tokenizer_op(Tokenization options);
OpPtr regex_full_match_op(std::string pattern);

}  // namespace onnxlens
