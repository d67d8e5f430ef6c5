#include "session/compiled_program.h"

#include <bit>

#include "base/clock.h"
#include "base/work.h"
#include "passes/passes.h"
#include "passes/rewrite/rewriter.h"
#include "session/execution.h"
#include "session/feeds.h"

namespace onnxlens {
namespace {

/// A copy of a module's graph that went through the passes up to one of them.
struct PassRun {
  PassRun(Module& module, std::string_view last_pass) : graph(module.graph.clone()) {
    const WorkBudget budget;
    remove_dead_code(*graph);
    reports =
        optimize(*graph, module.symbols, {.last_pass = last_pass, .verifies_each = true, .dialect = module.dialect});
  }

  std::unique_ptr<Graph> graph;
  std::vector<PassReport> reports;
};

class CompiledProgram final : public Program {
 public:
  CompiledProgram(std::shared_ptr<Module> module, const ConvertOptions& options)
      : variants_(std::make_shared<Variants>(std::move(module), options.optimize ? Passes::All : Passes::DeadCode,
                                             options.threads)) {
    for (const Value* input : this->module().graph.inputs) {
      if (input->fallback) fallbacks_.push_back(input->fallback->load());
    }
  }

  std::string describe() const override {
    JsonWriter json;
    json.open('{');
    write_values(json.key("inputs"), module().graph.inputs, true);
    write_values(json.key("outputs"), module().graph.outputs, false);
    json.key("warnings").open('[');
    for (const std::string& warning : module().warnings) json.text(warning);
    json.close(']').key("renames").open('{');
    for (const auto& [name, spelling] : module().renames) json.key(name).text(spelling);
    return json.close('}').close('}').take();
  }

  const std::vector<std::string>& warnings() const override { return module().warnings; }
  std::string ir(Stage stage) const override { return print_text(graph_at(stage), module().symbols); }
  std::string graph(Stage stage) const override { return print_json(graph_at(stage), module().symbols); }

  std::string ir_after(const std::string& pass) const override {
    return print_text(*run_passes(pass).graph, module().symbols);
  }
  std::string graph_after(const std::string& pass) const override {
    return print_json(*run_passes(pass).graph, module().symbols);
  }

  std::string passes() const override {
    JsonWriter json;
    json.open('[');
    for (const PassReport& report : run_passes("").reports) {
      json.open('{').key("name").text(report.name).key("nodes").integer(static_cast<int64_t>(report.nodes));
      json.key("rules").open('{');
      for (const auto& [rule, times] : report.log.counts) json.key(rule).integer(static_cast<int64_t>(times));
      json.close('}').close('}');
    }
    return json.close(']').take();
  }

  std::unique_ptr<Run> start(const std::vector<NamedDatum>& feeds, const std::vector<std::string>& outputs) override {
    std::vector<Datum> arguments = arrange_feeds(module(), feeds);
    std::vector<const Value*> wanted;
    for (const std::string& name : outputs) {
      if (!wanted.emplace_back(module().find(name))) fail_unknown_value(module(), name);
    }
    const std::shared_ptr<Variant>& usual = variants_->usual();
    return std::make_unique<Execution<Run>>(wanted.empty() ? usual : variants_->get(wanted, usual->passes),
                                            variants_->threads(), std::move(arguments), next_seed());
  }

  std::unique_ptr<Trace> start_trace(const std::vector<NamedDatum>& feeds, TraceOptions options) override {
    return record_run(variants_, arrange_feeds(module(), feeds), next_seed(), options);
  }

 private:
  const Module& module() const { return variants_->module(); }

  PassRun run_passes(std::string_view last) const { return {*variants_->usual()->module, last}; }

  const Graph& graph_at(Stage stage) const {
    return stage == Stage::Imported ? module().graph : *variants_->usual()->graph;
  }

  void write_values(JsonWriter& json, const Values& values, bool skips_stored) const {
    json.open('[');
    for (const Value* value : values) {
      if (skips_stored && value->fallback) continue;
      write_type(json.open('{').key("name").text(value->name), value->type, module().symbols);
      json.close('}');
    }
    json.close(']');
  }

  /// Any odd step visits every seed.
  static uint64_t next_seed() {
    static auto seed = std::bit_cast<uint64_t>(now_ms());
    return seed += 0x2545'f491'4f6c'dd1d;
  }

  std::shared_ptr<Variants> variants_;
  /// Keeps the stored values of feedable initializers in memory.
  std::vector<Tensor> fallbacks_;
};

}  // namespace

std::shared_ptr<Program> compile_program(std::shared_ptr<Module> module, const ConvertOptions& options) {
  return std::make_shared<CompiledProgram>(std::move(module), options);
}

}  // namespace onnxlens
