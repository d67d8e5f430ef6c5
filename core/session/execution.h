#pragma once

#include "base/parallel.h"
#include "runtime/interpreter.h"
#include "session/run.h"
#include "session/variant.h"

namespace onnxlens {

/// A Run, or a Trace, of one variant.
template <class Interface>
class Execution : public Interface {
 public:
  Execution(std::shared_ptr<Variant> variant, size_t threads, std::vector<Datum> arguments, uint64_t seed,
            std::shared_ptr<Observer> observer = nullptr)
      : variant_(std::move(variant)),
        threads_(threads),
        observer_(std::move(observer)),
        interpreter_(variant_->executable, std::move(arguments), seed, observer_.get()) {}

  bool advance(double ms) override {
    const ThreadScope scope(threads_);
    if (!interpreter_.advance(ms)) return false;
    if (outputs_.empty()) outputs_ = collect();
    return true;
  }

  Progress progress() const override { return {interpreter_.steps_done(), variant_->executable.steps.size()}; }
  const std::vector<NamedDatum>& outputs() const override { return outputs_; }

 protected:
  virtual std::vector<NamedDatum> collect() const {
    std::vector<NamedDatum> named;
    for (const Datum& result : interpreter_.results()) named.push_back({variant_->outputs[named.size()]->name, result});
    return named;
  }

  const Observer& observer() const { return *observer_; }

 private:
  std::shared_ptr<Variant> variant_;
  size_t threads_;
  std::shared_ptr<Observer> observer_;
  Interpreter interpreter_;
  std::vector<NamedDatum> outputs_;
};

std::unique_ptr<Trace> record_run(const std::shared_ptr<Variants>& variants, std::vector<Datum> arguments,
                                  uint64_t seed, TraceOptions options);

}  // namespace onnxlens
