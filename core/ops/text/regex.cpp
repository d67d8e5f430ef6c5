#include "ops/text/regex.h"

#include <algorithm>

#include "base/error.h"
#include "base/host_text.h"
#include "base/utf8.h"
#include "base/work.h"

namespace onnxlens {
namespace {

using Kind = RegexProgram::Kind;

constexpr size_t kMostAnswers = size_t{1} << 16;
constexpr double kInstructionStep = 4 * kScalarStep;

bool holds_at(Kind condition, std::string_view text, size_t position) {
  const bool is_start = position == 0;
  const bool is_end = position == text.size();
  switch (condition) {
    case Kind::TextStart: return is_start;
    case Kind::TextEnd: return is_end;
    case Kind::LineStart: return is_start || text[position - 1] == '\n';
    case Kind::LineEnd: return is_end || text[position] == '\n';
    default: break;
  }
  const bool is_edge =
      (!is_start && is_word_character(text[position - 1])) != (!is_end && is_word_character(text[position]));
  return is_edge == (condition == Kind::WordEdge);
}

}  // namespace

Regex::Regex(std::string_view pattern) {
  try {
    program_ = parse_regex(pattern);
    // So that an unknown property fails the import, not a run.
    for (const RegexProgram::Set& set : program_.sets) ask_host(set, 0);
  } catch (const Error& error) {
    fail(error.code, "cannot use the pattern {q}: {}", pattern, error.message);
  }
  reached_.resize(program_.instructions.size() + 1);
}

bool Regex::matches_whole(std::string_view text) const {
  const std::optional<std::string_view> match = search(text, 0, true);
  return match && match->size() == text.size();
}

std::optional<std::string_view> Regex::search(std::string_view text, size_t from, bool is_anchored) const {
  std::optional<std::string_view> match;
  size_t match_start = SIZE_MAX;
  moved_.clear();
  for (std::string_view rest = text.substr(from);;) {
    const size_t position = text.size() - rest.size();
    if (!match && (!is_anchored || position == from)) moved_.push_back({0, position});
    // Threads are in the order of their starts, so the earliest is the one that keeps an instruction.
    ++step_;
    waiting_.clear();
    for (const Thread& thread : moved_) {
      if (thread.start > match_start || !follow(thread, text, position)) continue;
      match_start = thread.start;
      match = text.substr(thread.start, position - thread.start);
    }
    if (rest.empty() || (waiting_.empty() && (match || is_anchored))) return match;

    const char32_t character = take_character(rest);
    moved_.clear();
    for (const Thread& thread : waiting_) {
      if (takes(program_.instructions[thread.instruction], character))
        moved_.push_back({thread.instruction + 1, thread.start});
    }
  }
}

/// Adds to `waiting_` all that the thread reaches without taking a character. Returns whether it reaches the end.
bool Regex::follow(Thread thread, std::string_view text, size_t position) const {
  bool has_matched = false;
  double steps = 0;
  for (pending_.assign(1, thread.instruction); !pending_.empty(); ++steps) {
    const size_t at = pending_.back();
    pending_.pop_back();
    if (std::exchange(reached_[at], step_) == step_) continue;
    if (at == program_.instructions.size()) {
      has_matched = true;
      continue;
    }
    const auto [kind, operand] = program_.instructions[at];
    if (kind < Kind::Jump) waiting_.push_back({at, thread.start});
    if (kind == Kind::Jump || kind == Kind::Fork) pending_.push_back(at + operand);
    if (kind == Kind::Fork || (kind > Kind::Fork && holds_at(kind, text, position))) pending_.push_back(at + 1);
  }
  spend_work(kInstructionStep * steps);
  return has_matched;
}

bool Regex::takes(const RegexProgram::Instruction& instruction, char32_t character) const {
  if (instruction.kind == Kind::Literal) return character == static_cast<char32_t>(instruction.operand);
  if (instruction.kind != Kind::Set) return instruction.kind == Kind::Any || character != '\n';
  const uint32_t key = static_cast<uint32_t>(instruction.operand) << 21 | character;
  if (const auto found = answers_.find(key); found != answers_.end()) return found->second;
  const bool answer = ask_host(program_.sets[instruction.operand], character);
  if (answers_.size() == kMostAnswers) answers_.clear();
  return answers_[key] = answer;
}

bool Regex::ask_host(const RegexProgram::Set& set, char32_t character) const {
  const auto is_among = [&](const std::string& members) {
    spend_work(kHostCall + kScalarStep * static_cast<double>(members.size()));
    return host_text().is_in_class(members, set.ignores_case, character);
  };
  bool is_member = is_among(set.included);
  for (const std::string& members : set.excluded) is_member = !is_among(members) || is_member;
  return is_member != set.is_negated;
}

}  // namespace onnxlens
