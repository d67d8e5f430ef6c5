#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace onnxlens {

/// A pattern as a nondeterministic automaton, which has matched once it steps past its last instruction.
struct RegexProgram {
  enum class Kind : uint8_t {
    // These take a character. The operand is the character, or an index into `sets`.
    Literal,
    Set,
    Any,
    AnyButNewline,
    // These take none. `Jump` goes `operand` places on, and `Fork` both there and to the next.
    Jump,
    Fork,
    TextStart,
    TextEnd,
    LineStart,
    LineEnd,
    WordEdge,
    NoWordEdge,
  };

  struct Instruction {
    Kind kind;
    int32_t operand = 0;
  };

  /// The members are as HostText takes them. A character is in the set if it is among `included` or is not among one
  /// of `excluded`; or, when the set is negated, if neither.
  struct Set {
    std::string included;
    std::vector<std::string> excluded;
    bool is_negated = false;
    bool ignores_case = false;
  };

  std::vector<Instruction> instructions;
  std::vector<Set> sets;
};

inline bool is_word_character(char32_t c) {
  return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || c == '_';
}

/// Reads RE2's syntax, which is ONNX's. Fails with `unsupported`, giving the cause alone.
RegexProgram parse_regex(std::string_view pattern);

}  // namespace onnxlens
