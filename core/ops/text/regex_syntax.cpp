#include "ops/text/regex_syntax.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "base/error.h"
#include "base/name_index.h"
#include "base/utf8.h"
#include "base/work.h"

namespace onnxlens {
namespace {

using Kind = RegexProgram::Kind;
using Set = RegexProgram::Set;
using Code = std::vector<RegexProgram::Instruction>;

// The first two are RE2's own bounds.
constexpr int kMostRepeats = 1000;
constexpr int kDeepestGroup = 1000;
constexpr size_t kMostInstructions = size_t{1} << 19;
constexpr size_t kMostSets = 2000;
constexpr int kEndless = -1;

constexpr std::array<std::pair<std::string_view, const char*>, 14> kPosixClasses = {{
    {"alnum", "0-9A-Za-z"},
    {"alpha", "A-Za-z"},
    {"ascii", R"(\0-\x7f)"},
    {"blank", R"(\t )"},
    {"cntrl", R"(\0-\x1f\x7f)"},
    {"digit", "0-9"},
    {"graph", "!-~"},
    {"lower", "a-z"},
    {"print", " -~"},
    {"punct", R"(!-\/:-@\[-`\{-~)"},
    {"space", R"(\t-\r )"},
    {"upper", "A-Z"},
    {"word", "0-9A-Za-z_"},
    {"xdigit", "0-9A-Fa-f"},
}};

template <class... Args>
[[noreturn]] void refuse(const char* pattern, const Args&... args) {
  fail(ErrorCode::Unsupported, pattern, args...);
}

std::string class_member(char32_t character) {
  std::string digits;
  for (int shift = 20; shift >= 0; shift -= 4) digits += "0123456789abcdef"[character >> shift & 15];
  return "\\u{" + digits + "}";
}

int32_t length_of(const Code& code) { return static_cast<int32_t>(code.size()); }

void append(Code& code, const Code& more) {
  if (code.size() + more.size() > kMostInstructions) refuse("it is too large");
  spend_work(kScalarStep * static_cast<double>(more.size() + 1));
  code.insert(code.end(), more.begin(), more.end());
}

Code repeated(const Code& body, int fewest, int most) {
  Code code;
  for (int i = 0; i < fewest; ++i) append(code, body);
  const int32_t length = length_of(body);
  if (most == kEndless && fewest > 0) {
    code.push_back({Kind::Fork, -length});
    return code;
  }
  for (int left = most == kEndless ? 1 : most - fewest; left > 0; --left) {
    code.push_back({Kind::Fork, most == kEndless ? length + 2 : left * (length + 1)});
    append(code, body);
  }
  if (most == kEndless) code.push_back({Kind::Fork, -length});
  return code;
}

class Parser {
 public:
  explicit Parser(std::string_view pattern) : rest_(pattern) {}

  RegexProgram parse() {
    program_.instructions = alternatives({}, 0);
    if (!rest_.empty()) refuse("a ) has no (");
    return std::move(program_);
  }

 private:
  struct Flags {
    bool ignores_case = false;
    bool is_multiline = false;
    bool dot_takes_newline = false;
  };

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  char32_t take_any() {
    if (rest_.empty()) refuse("it ends too early");
    return take_character(rest_);
  }

  /// Also takes the delimiter.
  std::string_view take_until(std::string_view delimiter) {
    const std::string_view text = rest_.substr(0, rest_.find(delimiter));
    rest_.remove_prefix(text.size());
    if (!take(delimiter)) refuse("a {} is missing", delimiter);
    return text;
  }

  std::optional<int> take_number(int base, size_t most_digits) {
    const std::string_view digits = rest_.substr(0, rest_.starts_with('-') ? 0 : most_digits);
    int number = 0;
    const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
    if (problem != std::errc()) return std::nullopt;
    rest_.remove_prefix(end - digits.data());
    return number;
  }

  /// Up to a closing parenthesis or the end.
  Code alternatives(Flags flags, int depth) {
    if (depth > kDeepestGroup) refuse("its groups nest too deeply");
    Code code;
    std::vector<size_t> jumps_to_end;
    for (;;) {
      const Code choice = sequence(flags, depth);
      const bool is_last = !take("|");
      if (!is_last) code.push_back({Kind::Fork, length_of(choice) + 2});
      append(code, choice);
      if (is_last) break;
      jumps_to_end.push_back(code.size());
      code.push_back({Kind::Jump});
    }
    for (const size_t jump : jumps_to_end) code[jump].operand = static_cast<int32_t>(code.size() - jump);
    return code;
  }

  Code sequence(Flags& flags, int depth) {
    Code code;
    // What a repetition would apply to.
    std::optional<Code> last;
    const auto add = [&](Code item) {
      if (last) append(code, *last);
      last = std::move(item);
    };
    for (bool follows_repetition = false; !rest_.empty() && rest_[0] != '|' && rest_[0] != ')';) {
      int fewest = 0;
      int most = kEndless;
      const bool repeats = take_repetition(fewest, most);
      if (repeats && (!last || follows_repetition)) refuse("a repetition has nothing to repeat");
      follows_repetition = repeats;
      if (repeats) {
        last = repeated(*last, fewest, most);
      } else if (take("\\Q")) {
        while (!rest_.empty() && !take("\\E")) add({literal(take_any(), flags)});
      } else if (!take("(")) {
        add({single(flags)});
      } else if (Flags inner = flags; take_group_start(inner)) {
        add(alternatives(inner, depth + 1));
        if (!take(")")) refuse("a ) is missing");
      } else {
        flags = inner;
      }
    }
    add({});
    return code;
  }

  /// Greed is ignored, since only the longest match counts.
  bool take_repetition(int& fewest, int& most) {
    if (take("+")) {
      fewest = 1;
    } else if (take("?")) {
      most = 1;
    } else if (!take("*") && !take_counts(fewest, most)) {
      return false;
    }
    take("?");
    return true;
  }

  /// A brace that starts no `{n}`, `{n,}` or `{n,m}` is an ordinary character.
  bool take_counts(int& fewest, int& most) {
    const std::string_view start = rest_;
    const auto take_count = [&] { return take("0") ? 0 : take_number(10, 8); };
    const std::optional<int> low = take("{") ? take_count() : std::nullopt;
    const int high = low && take(",") ? take_count().value_or(kEndless) : low.value_or(0);
    if (!low || !take("}")) {
      rest_ = start;
      return false;
    }
    fewest = *low;
    most = high;
    if (std::max(fewest, most) > kMostRepeats || (most != kEndless && most < fewest))
      refuse("a count of repetitions is out of range");
    return true;
  }

  /// After a parenthesis. Returns false for `(?flags)`, which starts no group.
  bool take_group_start(Flags& flags) {
    if (!take("?")) return true;
    if (take("P<") || take("<")) {
      const std::string_view name = take_until(">");
      const auto is_allowed = [](char byte) { return (byte & 0x80) != 0 || is_word_character(byte); };
      if (name.empty() || !std::ranges::all_of(name, is_allowed)) refuse("{q} is not a name for a group", name);
      return true;
    }
    for (bool sets = true;;) {
      switch (take_any()) {
        case 'i': flags.ignores_case = sets; break;
        case 'm': flags.is_multiline = sets; break;
        case 's': flags.dot_takes_newline = sets; break;
        case 'U': break;
        case ':': return true;
        case ')': return false;
        case '-':
          if (std::exchange(sets, false) && !rest_.starts_with(':') && !rest_.starts_with(')')) break;
          [[fallthrough]];
        default: refuse("RE2 has no such group; it lacks look-around and back-references");
      }
    }
  }

  RegexProgram::Instruction single(const Flags& flags) {
    if (take(".")) return {flags.dot_takes_newline ? Kind::Any : Kind::AnyButNewline};
    if (take("^")) return {flags.is_multiline ? Kind::LineStart : Kind::TextStart};
    if (take("$")) return {flags.is_multiline ? Kind::LineEnd : Kind::TextEnd};
    if (take("\\A")) return {Kind::TextStart};
    if (take("\\z")) return {Kind::TextEnd};
    if (take("\\b")) return {Kind::WordEdge};
    if (take("\\B")) return {Kind::NoWordEdge};
    Set set{.ignores_case = flags.ignores_case};
    if (take("[")) {
      take_members(set);
    } else if (!take_escaped_class(set)) {
      return literal(take_literal(), flags);
    }
    return test_of(std::move(set));
  }

  RegexProgram::Instruction literal(char32_t character, const Flags& flags) {
    if (flags.ignores_case) return test_of({.included = class_member(character), .ignores_case = true});
    return {Kind::Literal, static_cast<int32_t>(character)};
  }

  RegexProgram::Instruction test_of(Set set) {
    const size_t index = set_keys_.number(
        format("{} {} {q} {q}", int{set.is_negated}, int{set.ignores_case}, set.included, join(set.excluded, "][")));
    if (index == program_.sets.size()) {
      set_count_ += 1 + set.excluded.size();
      if (set_count_ > kMostSets) refuse("it has more than {} different classes", kMostSets);
      program_.sets.push_back(std::move(set));
    }
    return {Kind::Set, static_cast<int32_t>(index)};
  }

  /// After an opening bracket. A closing one that comes first is a member.
  void take_members(Set& set) {
    set.is_negated = take("^");
    for (bool is_first = true; is_first || !take("]"); is_first = false) {
      if (rest_.empty()) refuse("a ] is missing");
      if (take_posix_class(set) || take_escaped_class(set)) continue;
      const char32_t low = take_literal();
      const char32_t high = !rest_.starts_with("-]") && take("-") ? take_literal() : low;
      if (high < low) refuse("a range of characters runs backwards");
      set.included += class_member(low) + "-" + class_member(high);
    }
  }

  static void add_class(Set& set, const std::string& members, bool is_negated) {
    (is_negated ? set.excluded.emplace_back() : set.included) += members;
  }

  bool take_posix_class(Set& set) {
    if (!rest_.starts_with("[:")) return false;
    spend_work(static_cast<double>(rest_.size()));
    if (rest_.find(":]", 2) == std::string_view::npos) return false;
    take("[:");
    const bool is_negated = take("^");
    const std::string_view name = take_until(":]");
    const auto found = std::ranges::find_if(kPosixClasses, [&](const auto& entry) { return entry.first == name; });
    if (found == kPosixClasses.end()) refuse("there is no class {q}", name);
    add_class(set, found->second, is_negated);
    return true;
  }

  bool take_escaped_class(Set& set) {
    if (rest_.size() < 2 || rest_[0] != '\\') return false;
    const size_t index = std::string_view("dDsSwWpP").find(rest_[1]);
    if (index == std::string_view::npos) return false;
    rest_.remove_prefix(2);
    bool is_negated = index % 2 == 1;
    // These are ASCII's, and white space leaves out the vertical tab.
    constexpr std::array kPerlClasses = {"0-9", R"(\t\n\f\r )", "0-9A-Za-z_"};
    const std::string members = index / 2 < kPerlClasses.size() ? kPerlClasses[index / 2] : take_property(is_negated);
    add_class(set, members, is_negated);
    return true;
  }

  std::string take_property(bool& is_negated) {
    std::string_view name = rest_.substr(0, 1);
    if (take("{")) {
      is_negated = is_negated != take("^");
      name = take_until("}");
    } else {
      take_any();
    }
    if (name.empty() || !std::ranges::all_of(name, is_word_character)) refuse("there is no class {q}", name);
    // RE2's "other" leaves out what is unassigned.
    if (name == "C") return R"(\p{Cc}\p{Cf}\p{Co}\p{Cs})";
    const bool is_category = (name.size() <= 2 && name != "Yi") || name == "Any";
    return format("\\p{{}{}}", is_category ? "" : "Script=", name);
  }

  char32_t take_literal() {
    if (!take("\\")) return take_any();
    if (take("x")) {
      const bool has_braces = take("{");
      const size_t before = rest_.size();
      const char32_t code = take_number(16, has_braces ? 16 : 2).value_or(kLastCodePoint + 1);
      if (code > kLastCodePoint || !(has_braces ? take("}") : before - rest_.size() == 2))
        refuse("\\x must be followed by two digits, or by a code point in braces");
      return code;
    }
    // A lone digit other than 0 would be a back-reference.
    const auto is_octal = [&](size_t at) { return at < rest_.size() && rest_[at] >= '0' && rest_[at] <= '7'; };
    if (rest_.starts_with('0') || (is_octal(0) && is_octal(1))) return take_number(8, 3).value_or(0);
    const std::string_view escape = rest_;
    const char32_t character = take_any();
    if (character < 0x80 && (!is_word_character(character) || character == '_')) return character;
    const size_t index = std::string_view("afnrtv").find(escape[0]);
    if (index == std::string_view::npos)
      refuse("\\{} is not supported", escape.substr(0, escape.size() - rest_.size()));
    return "\a\f\n\r\t\v"[index];
  }

  std::string_view rest_;
  RegexProgram program_;
  NameIndex set_keys_;
  size_t set_count_ = 0;
};

}  // namespace

RegexProgram parse_regex(std::string_view pattern) { return Parser(pattern).parse(); }

}  // namespace onnxlens
