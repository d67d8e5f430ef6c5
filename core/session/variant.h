#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/module.h"
#include "runtime/executable.h"

namespace onnxlens {

enum class Passes : uint8_t {
  /// Not even dead code is removed.
  None,
  DeadCode,
  All,
};

/// A module compiled for some of its values as outputs. It takes all of the module's inputs.
struct Variant {
  Variant(std::shared_ptr<Module> module, std::vector<const Value*> outputs, Passes passes);

  std::shared_ptr<Module> module;
  /// In the module's own graph.
  std::vector<const Value*> outputs;
  Passes passes;
  std::unique_ptr<Graph> graph;
  Executable executable;
};

/// A module's variants. They share the weights that they pack alike.
class Variants {
 public:
  Variants(std::shared_ptr<Module> module, Passes passes, size_t threads);
  ~Variants();
  Variants(const Variants&) = delete;
  Variants& operator=(const Variants&) = delete;

  const Module& module() const { return *usual_->module; }
  size_t threads() const { return threads_; }
  /// For the model's own outputs; it is always kept.
  const std::shared_ptr<Variant>& usual() const { return usual_; }
  std::shared_ptr<Variant> get(const std::vector<const Value*>& outputs, Passes passes);

 private:
  size_t threads_;
  std::shared_ptr<Variant> usual_;
  /// The most recently used last.
  std::vector<std::shared_ptr<Variant>> others_;
};

}  // namespace onnxlens
