#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ops/text/regex_syntax.h"

namespace onnxlens {

/// Follows every way through a pattern at once, as RE2 does, so a search takes time in proportion to the text. The
/// host's matcher backtracks, and some patterns would take it for ever.
class Regex {
 public:
  /// Fails with `unsupported` for a pattern that is not RE2's.
  explicit Regex(std::string_view pattern);

  bool matches_whole(std::string_view text) const;
  /// The longest of the matches that start first, at `from` or later, as a part of `text`.
  std::optional<std::string_view> find(std::string_view text, size_t from) const { return search(text, from, false); }

 private:
  /// One way through the pattern.
  struct Thread {
    size_t instruction;
    size_t start;
  };

  std::optional<std::string_view> search(std::string_view text, size_t from, bool is_anchored) const;
  bool follow(Thread thread, std::string_view text, size_t position) const;
  bool takes(const RegexProgram::Instruction& instruction, char32_t character) const;
  bool ask_host(const RegexProgram::Set& set, char32_t character) const;

  RegexProgram program_;
  /// By set and character.
  mutable std::unordered_map<uint32_t, bool> answers_;
  // Kept between searches, of which a tokenizer makes one for each token.
  mutable std::vector<Thread> waiting_;
  mutable std::vector<Thread> moved_;
  mutable std::vector<size_t> pending_;
  /// By instruction: the last step that reached it.
  mutable std::vector<uint64_t> reached_;
  mutable uint64_t step_ = 0;
};

}  // namespace onnxlens
