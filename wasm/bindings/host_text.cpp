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
    const val answer = host().call<val>("fullMatch", view(pattern), view(text));
    if (answer.isString())
      fail(ErrorCode::Unsupported, "cannot use the pattern {q}: {}", pattern, answer.as<std::string>());
    return answer.isTrue();
  }
};

EMSCRIPTEN_BINDINGS(host_text) {
  static const ScriptText kText;
  set_host_text(&kText);
}

}  // namespace
}  // namespace onnxlens::bindings
