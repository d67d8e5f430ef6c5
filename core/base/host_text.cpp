#include "base/host_text.h"

#include "base/error.h"

namespace onnxlens {
namespace {

const HostText* current_host_text = nullptr;

}  // namespace

void set_host_text(const HostText* text) { current_host_text = text; }

const HostText& host_text() {
  if (!current_host_text) fail(ErrorCode::Unsupported, "this host provides no case mapping or character classes");
  return *current_host_text;
}

}  // namespace onnxlens
