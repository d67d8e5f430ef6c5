#pragma once

#include <string>
#include <vector>

#include "base/name_index.h"
#include "runtime/interpreter.h"

namespace onnxlens {

/// Keeps the ONNX values of a stretch of a run, up to a budget. Reading all values in order therefore takes one run for
/// each budget's worth, not one for each value. A value is known by its name and subgraph, whichever variant it is of.
class ValueWindow final : public Observer {
 public:
  /// Begins with the run, and lets it finish.
  ValueWindow() : is_open_(true) {}
  /// Begins at one occurrence of a value, and ends the run there or, with `looks_ahead`, when it is full.
  ValueWindow(const Value& first, size_t iteration, bool looks_ahead)
      : first_(&first), first_iteration_(iteration), looks_ahead_(looks_ahead) {}

  void on_value(const Value& value, const Datum& datum, size_t depth) override;
  void on_step(const Node& /*node*/, const Node* /*next*/, const Evaluation& /*c*/, double /*ms*/,
               size_t /*depth*/) override {}

  /// Null if it is outside the window.
  const Datum* find(const Value& value, size_t iteration) const;
  /// The value that it began at. Fails with `invalid-input` if the run did not reach it.
  NamedDatum first() const;

 private:
  struct Occurrences {
    size_t count = 0;
    /// The last ones before the window filled.
    std::vector<Datum> kept;
  };

  const Value* first_ = nullptr;
  size_t first_iteration_ = 0;
  bool looks_ahead_ = true;
  bool is_open_ = false;
  bool is_full_ = false;
  int64_t bytes_ = 0;
  NameIndex keys_;
  std::vector<Occurrences> occurrences_;
};

}  // namespace onnxlens
