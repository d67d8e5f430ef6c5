#pragma once

#include "ir/builder.h"
#include "passes/rewrite/pass_log.h"

namespace onnxlens {

/// One sweep that gives values a counterpart in another form, such as another layout. An operator that can work on
/// counterparts is emitted again on them, followed by a conversion that stands in for its old result. Conversions that
/// nothing reads in the end are dead code, so only those at the edges remain.
class CounterpartSweep : public Builder {
 public:
  CounterpartSweep(Graph& graph, SymbolTable& symbols) : Builder(graph, symbols) {}
  CounterpartSweep(const CounterpartSweep&) = delete;
  CounterpartSweep& operator=(const CounterpartSweep&) = delete;

  /// Leaves regions alone. Each converted node counts for `rule`.
  void run(const char* rule, PassLog& log);

 protected:
  struct Counterpart {
    Value* value = nullptr;
    /// The counterpart is what is computed, and the value is converted from it.
    bool is_original = false;
  };

  ~CounterpartSweep() = default;
  /// Returns whether it has stood in for all the results.
  virtual bool convert(const Node& node) = 0;
  /// Called when only the counterpart is left of a value.
  virtual void pass_on_name(Value& counterpart, const Value& value) const = 0;

  Counterpart& counterpart_of(const Value* value);
  bool is_made_from_counterpart(const Value* value) { return value && counterpart_of(value).is_original; }
  /// The replacement takes the old value's name, unless it has one, and its symbols. Returns true.
  bool stand_in(Value* old_value, Value* replacement);

 private:
  std::vector<Counterpart> counterparts_;
};

}  // namespace onnxlens
