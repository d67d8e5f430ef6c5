#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "ir/op.h"

namespace onnxlens {

class Graph;

struct RegionCall {
  size_t region = 0;
  /// One for each input of the region. The interpreter adds what it captures.
  std::vector<Datum> arguments;
  /// Runs in place of a region: a graph that the operator has built for these operands. It captures nothing.
  std::shared_ptr<const Graph> expansion;
};

/// One execution of an operator that runs graphs. It asks the interpreter to run them, and does not call it, so that
/// a run can pause inside a region.
class Control {
 public:
  virtual ~Control() = default;
  /// `results` are those of the previous call, and empty at first; they stay valid until the operator has finished.
  /// Returns the next call, or sets the outputs and returns none.
  virtual std::optional<RegionCall> next(Evaluation& c, std::vector<Datum> results) = 0;
};

class ControlOp : public Op {
 public:
  /// The results' types come from the regions', which the converter knows.
  ControlOp(const char* name, std::vector<Type> results)
      : Op(name, kControl | kSetsOutputs), results_(std::move(results)) {}

  void infer(Inference& c) const override {
    for (size_t i = 0; i < results_.size(); ++i) c.set(i, results_[i].without_identities());
  }
  void eval(Evaluation& /*c*/) const final { reject("its regions can run only in the interpreter"); }
  virtual std::unique_ptr<Control> start(Evaluation& c) const = 0;

 private:
  std::vector<Type> results_;
};

}  // namespace onnxlens
