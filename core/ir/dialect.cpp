#include "ir/dialect.h"

#include <algorithm>

#include "ir/module.h"

namespace onnxlens {

bool DialectSite::follows_onnxruntime() const { return module_ && module_->dialect == Dialect::Onnxruntime; }

bool DialectSite::meet(Case kind, const char* cause, std::initializer_list<FormatArg> args) const {
  const bool follows = follows_onnxruntime();
  if (kind == Case::ToleratedInDialect && !follows)
    reject("{}; the dialect \"onnxruntime\" accepts this", format_list(cause, args));
  const bool is_silent = !module_ || (kind == Case::Differs && follows);
  if (is_silent || std::ranges::count(module_->causes_warned_of, cause) > 0) return follows;
  module_->causes_warned_of.push_back(cause);
  const char* pattern = kind == Case::Differs ? "{}{}; for onnxruntime's answer, use the dialect \"onnxruntime\""
                                              : "{}{}; ONNX does not allow this, but onnxruntime does";
  module_->warnings.push_back(format(pattern, source_ ? source_->label + ": " : "", format_list(cause, args)));
  return follows;
}

Dims DialectSite::distinct_axes(const Dims& axes, size_t rank) const {
  Dims distinct;
  for (const int64_t axis : axes) {
    const auto normal = static_cast<int64_t>(normalize_axis(axis, rank));
    if (distinct.contains(normal)) {
      tolerate("axis {} is listed twice", normal);
    } else {
      distinct.push_back(normal);
    }
  }
  return distinct;
}

}  // namespace onnxlens
