#include "base/host_text.h"

#include "boundary.h"

namespace onnxlens::bindings {
namespace {

class ScriptText final : public HostText {
 public:
  std::string change_case(std::string_view text, bool to_upper, std::string_view locale) const override {
    // No exception may leave the host, and a longer string might not fit in it or in the heap on its way back.
    constexpr size_t kLongest = size_t{1} << 24;
    if (text.size() > kLongest) fail(ErrorCode::Limit, "cannot change the case of a string of {} bytes", text.size());
    return host().call<std::string>("changeCase", view(text), to_upper, view(locale));
  }

  bool is_in_class(std::string_view members, bool ignores_case, char32_t character) const override {
    const val answer = host().call<val>("isInClass", view(members), ignores_case, static_cast<uint32_t>(character));
    if (answer.isUndefined()) fail(ErrorCode::Unsupported, "its class [{}] names an unknown property", members);
    return answer.isTrue();
  }
};

EMSCRIPTEN_BINDINGS(host_text) {
  static const ScriptText kText;
  set_host_text(&kText);
}

}  // namespace
}  // namespace onnxlens::bindings
