#pragma once

#include "ir/builder.h"

namespace onnxlens {

/// One sweep that gives values a twin in another form. An operator that can work on twins is emitted again on them,
/// followed by a conversion that stands in for its old result. Conversions that nothing reads in the end are dead code,
/// so only those at the edges remain.
class TwinSweep : public Builder {
 public:
  TwinSweep(Graph& graph, SymbolTable& symbols) : Builder(graph, symbols) {}
  TwinSweep(const TwinSweep&) = delete;
  TwinSweep& operator=(const TwinSweep&) = delete;

  /// Leaves regions alone.
  void run();

 protected:
  struct Twin {
    Value* value = nullptr;
    /// The twin is what is computed, and the value is converted from it.
    bool is_original = false;
  };

  ~TwinSweep() = default;
  /// Returns whether it has stood in for all the results.
  virtual bool convert(const Node& node) = 0;
  /// Called when only the twin is left of a value.
  virtual void pass_on_name(Value& twin, const Value& value) const = 0;

  Twin& twin_of(const Value* value);
  bool has_original_twin(const Value* value) { return value && twin_of(value).is_original; }
  /// The replacement takes the old value's name, unless it has one, and its symbols. Returns true.
  bool stand_in(Value* old_value, Value* replacement);

 private:
  std::vector<Twin> twins_;
};

}  // namespace onnxlens
