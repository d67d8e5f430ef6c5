#include "session/variant.h"

#include <algorithm>

#include "base/scratch.h"
#include "base/work.h"
#include "ir/folding_cache.h"
#include "passes/passes.h"
#include "passes/rewrite/rewriter.h"

namespace onnxlens {
namespace {

constexpr size_t kMostVariants = 4;

void warn_of_failures(const std::vector<PassReport>& reports, std::vector<std::string>& warnings) {
  for (const PassReport& report : reports) {
    const std::string& failure = report.log.failure;
    if (!failure.empty() && std::ranges::count(warnings, failure) == 0) warnings.push_back(failure);
  }
}

std::unique_ptr<Graph> compile_graph(Module& module, const std::vector<const Value*>& outputs, Passes passes) {
  std::unique_ptr<Graph> graph = module.graph.clone();
  Values copies;
  for (const Value* output : outputs) copies.push_back(graph->values()[output->index].get());
  graph->set_outputs(std::move(copies));
  if (passes != Passes::None) remove_dead_code(*graph);
  if (passes == Passes::All)
    warn_of_failures(optimize(*graph, module.symbols, {.dialect = module.dialect}), module.warnings);
  if (PassLog log; passes == Passes::DeadCode && module.dialect == Dialect::Onnxruntime)
    widen_as_onnxruntime(*graph, module.symbols, log);
  verify(*graph);
  return graph;
}

}  // namespace

Variant::Variant(std::shared_ptr<Module> module, std::vector<const Value*> outputs, Passes passes)
    : module(std::move(module)),
      outputs(std::move(outputs)),
      passes(passes),
      graph(compile_graph(*this->module, this->outputs, passes)),
      executable(*graph, passes == Passes::All ? Algorithms::Fastest : Algorithms::Direct) {}

Variants::Variants(std::shared_ptr<Module> module, Passes passes, size_t threads) : threads_(threads) {
  std::vector<const Value*> outputs(module->graph.outputs.begin(), module->graph.outputs.end());
  usual_ = std::make_shared<Variant>(std::move(module), std::move(outputs), passes);
}

Variants::~Variants() { Scratch::release_idle(); }

std::shared_ptr<Variant> Variants::get(const std::vector<const Value*>& outputs, Passes passes) {
  const auto matches = [&](const std::shared_ptr<Variant>& variant) {
    return variant->passes == passes && variant->outputs == outputs;
  };
  if (matches(usual_)) return usual_;
  const WorkBudget budget;
  const FoldingCache cache;
  const auto found = std::ranges::find_if(others_, matches);
  std::shared_ptr<Variant> variant =
      found != others_.end() ? *found : std::make_shared<Variant>(usual_->module, outputs, passes);
  std::erase(others_, variant);
  if (others_.size() == kMostVariants) others_.erase(others_.begin());
  others_.push_back(variant);
  return variant;
}

}  // namespace onnxlens
