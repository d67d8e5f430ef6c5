#include "onnx/converter.h"

#include <algorithm>
#include <array>

#include "base/json.h"
#include "onnx/operators.h"

namespace onnxlens::onnx {
namespace {

constexpr std::array<std::string_view, 5> kDomainNames = {"", "ai.onnx.ml", "ai.onnx.preview.training",
                                                          "ai.onnx.preview", "com.microsoft"};

constexpr std::array kFamilies = {
#define ONNXLENS_FAMILY(name) name##_converters,
#include "onnx/converters/families.inc"
#undef ONNXLENS_FAMILY
};

}  // namespace

const Converter* find_converter(std::string_view domain, std::string_view op, int64_t opset) {
  const Converter* best = nullptr;
  int64_t best_version = 0;
  for (const auto family : kFamilies) {
    for (const Converter& converter : family()) {
      if (!op.starts_with(converter.op[0]) || op != converter.op) continue;
      if (domain != kDomainNames[static_cast<size_t>(converter.domain)]) continue;
      for (int64_t version = best_version + 1; version <= std::min(opset, kNewestOpset); ++version) {
        if (!converter.versions.contains(version)) continue;
        best = &converter;
        best_version = version;
      }
    }
  }
  return best;
}

int64_t newest_version_of(std::string_view domain) {
  constexpr std::array<int64_t, kDomainNames.size()> kNewest = {kNewestOpset, 5, 0, 0, 1};
  const size_t index = std::ranges::find(kDomainNames, domain) - kDomainNames.begin();
  return index < kNewest.size() ? kNewest[index] : 0;
}

std::string describe_converters() {
  JsonWriter json;
  json.open('[');
  for (const auto family : kFamilies) {
    for (const Converter& converter : family()) {
      json.open('{').key("domain").text(kDomainNames[static_cast<size_t>(converter.domain)]);
      json.key("op").text(converter.op).key("versions").open('[');
      for (int64_t version = 0; version <= kNewestOpset; ++version) {
        if (converter.versions.contains(version)) json.integer(version);
      }
      json.close(']').close('}');
    }
  }
  return json.close(']').take();
}

}  // namespace onnxlens::onnx
