#pragma once

#include "base/dialect.h"
#include "base/format.h"
#include "tensor/dims.h"

namespace onnxlens {

class Module;
struct Source;

/// A place in a model at which ONNX and onnxruntime may part. It adds to the module's warnings, one line for each kind
/// of cause. An operator keeps one when only a run can tell. The default one follows ONNX and warns of nothing.
///
/// Each function takes the cause as `format` does.
class DialectSite {
 public:
  DialectSite() = default;
  /// Without a source, the cause must name the place itself.
  explicit DialectSite(const Module& module, const Source* source = nullptr) : module_(&module), source_(source) {}

  bool follows_onnxruntime() const;

  /// The two give different answers here. Returns whether to give onnxruntime's, and warns if not.
  template <class... Args>
  bool differs(const char* cause, const Args&... args) const {
    return meet(Case::Differs, cause, {FormatArg(args)...});
  }
  /// ONNX forbids this, onnxruntime accepts it, and it has one sensible reading. Warns.
  template <class... Args>
  void tolerate(const char* cause, const Args&... args) const {
    meet(Case::Tolerated, cause, {FormatArg(args)...});
  }
  /// The same where it is more likely a mistake, so that it is rejected outside onnxruntime's dialect.
  template <class... Args>
  void tolerate_in_dialect(const char* cause, const Args&... args) const {
    meet(Case::ToleratedInDialect, cause, {FormatArg(args)...});
  }

  /// As `normalize_axes`, but an axis that is listed twice is tolerated, and counts once.
  Dims distinct_axes(const Dims& axes, size_t rank) const;

 private:
  enum class Case : uint8_t { Differs, Tolerated, ToleratedInDialect };

  bool meet(Case kind, const char* cause, std::initializer_list<FormatArg> args) const;

  /// It outlives the operators of its graph and of that graph's variants.
  const Module* module_ = nullptr;
  const Source* source_ = nullptr;
};

}  // namespace onnxlens
