#include "base/host_text.h"

#include "boundary.h"

namespace onnxlens::bindings {
namespace {

class ScriptText final : public HostText {
 public:
  std::string change_case(std::string_view text, bool to_upper, std::string_view locale) const override {
    return host().call<std::string>("changeCase", view(text), to_upper, view(locale));
  }

  bool full_match(std::string_view pattern, std::string_view text) const override {
    return checked(pattern, host().call<val>("fullMatch", view(pattern), view(text))).isTrue();
  }

  std::vector<std::string> pieces(std::string_view pattern, std::string_view text, bool between) const override {
    const val found = checked(pattern, host().call<val>("pieces", view(pattern), view(text), between));
    std::vector<std::string> pieces(found["length"].as<size_t>());
    for (size_t i = 0; i < pieces.size(); ++i) pieces[i] = found[i].as<std::string>();
    return pieces;
  }

 private:
  static val checked(std::string_view pattern, val answer) {
    if (answer.isString())
      fail(ErrorCode::Unsupported, "cannot use the pattern {q}: {}", pattern, answer.as<std::string>());
    return answer;
  }
};

EMSCRIPTEN_BINDINGS(host_text) {
  static const ScriptText kText;
  set_host_text(&kText);
}

}  // namespace
}  // namespace onnxlens::bindings
