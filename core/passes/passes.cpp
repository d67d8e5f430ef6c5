#include "passes/passes.h"

#include <algorithm>

#include "ir/module.h"
#include "passes/chains.h"
#include "passes/float/rules.h"
#include "passes/products/rules.h"
#include "passes/quantized/rules.h"
#include "passes/repeats.h"
#include "passes/rewrite/precision.h"
#include "passes/simplify.h"
#include "passes/transformer/rules.h"

namespace onnxlens {
namespace {

/// Either rules, which a `Rewriter` applies until none matches, or one sweep of its own.
struct Pass {
  const char* name;
  std::initializer_list<Rule> rules;
  void (*sweep)(Graph& graph, SymbolTable& symbols, PassLog& log) = nullptr;
};

void fold(Graph& graph, SymbolTable& /*symbols*/, PassLog& log) { log.count("fold_constant", fold_constants(graph)); }

// A rule is listed under its function's name.
#define RULE(function) {#function, function}

// Each comment says why the pass stands where it does. Within a pass, the first rule that matches a node wins.
constexpr Pass kPasses[] = {
    // Views and broadcasts that change nothing would hide every later pattern.
    {"simplify", {RULE(drop_identity), RULE(fix_reshape), RULE(drop_expand)}},
    // A Shape that reads an inner value of a pattern would keep that value from being fused away.
    {"share-shapes", {}, share_shapes},
    // It must see how weights are stored, before they are folded to floats.
    {"quantized",
     {RULE(sink_dequantize), RULE(multiply_codes), RULE(multiply_by_blocks), RULE(share_zero_point),
      RULE(fuse_integer_columns), RULE(fuse_requantize), RULE(concatenate_codes), RULE(tabulate), RULE(combine_codes)}},
    // The patterns that follow expect a constant to have no producer.
    {"fold-weights", {}, fold},
    // These three come before products absorb the scales and sums that their patterns consist of.
    {"activations-and-norms", {RULE(recognize_activation), RULE(recognize_norm), RULE(absorb_into_norm)}},
    {"rotary", {RULE(recognize_rotary)}},
    {"attention", {RULE(recognize_attention)}},
    // Attention may have added up constant masks, and reshaped with constant sizes.
    {"fold-masks", {}, fold},
    // It comes after all attention is recognised, so that it can count the readers that a head has left.
    {"attention-heads", {RULE(absorb_head_operands), RULE(absorb_head_result)}},
    // Patterns do not look through the casts that it adds, and what is folded into weights later must be float32.
    {"widen", {}, widen_half_models},
    {"fold-casts", {}, fold},
    // A residual or padding can join a convolution only once both are channels-last.
    {"layout", {}, use_channels_last},
    // A norm over the channels can be recognised only now that they are last.
    {"epilogues",
     {RULE(fuse_padding), RULE(fuse_transposition), RULE(fuse_factor), RULE(fuse_bias), RULE(fuse_residual),
      RULE(fuse_activation), RULE(recognize_norm), RULE(absorb_into_norm)}},
    // It takes only the scales and shifts that no product could, and makes a product that can absorb more.
    {"channel-affine",
     {RULE(fuse_channel_affine), RULE(fuse_factor), RULE(fuse_bias), RULE(fuse_residual), RULE(fuse_activation)}},
    // Attention must have absorbed the views of its cache, and products their epilogues.
    {"decoding", {RULE(recognize_cache), RULE(sink_last_position)}},
    // The rules above emit arithmetic on biases and scales.
    {"fold-constants", {}, fold},
    // A value with several readers would stop the patterns above.
    {"repeats", {}, merge_repeats},
    // It takes the elementwise operators that are left, and hides them from any later rule.
    {"chains", {}, fuse_chains},
};

#undef RULE

void expect_pass(std::string_view name) {
  std::vector<std::string> names;
  for (const Pass& pass : kPasses) names.emplace_back(pass.name);
  if (std::ranges::count(names, name) == 0)
    fail(ErrorCode::InvalidInput, "there is no pass {q}; the passes are {}", name, join(names));
}

void verify_after(const Pass& pass, const Graph& graph) {
  try {
    verify(graph);
  } catch (const Error& error) {
    fail(error.code, "{}, after the pass {q}", error.message, pass.name);
  }
}

}  // namespace

std::vector<PassReport> optimize(Graph& graph, SymbolTable& symbols, const OptimizeOptions& options) {
  if (!options.last_pass.empty()) expect_pass(options.last_pass);
  std::vector<PassReport> reports;
  for (const Pass& pass : kPasses) {
    PassReport& report = reports.emplace_back(pass.name);
    if (pass.sweep == widen_half_models && options.dialect == Dialect::Onnxruntime) {
      widen_as_onnxruntime(graph, symbols, report.log);
    } else if (pass.sweep) {
      pass.sweep(graph, symbols, report.log);
    } else {
      mark_sensitivity(graph);
      Rewriter::run(graph, symbols, pass.rules, report.log);
    }
    report.nodes = graph.nodes.size();
    if (options.verifies_each) verify_after(pass, graph);
    if (pass.name == options.last_pass) break;
  }
  return reports;
}

size_t fold_constants(Graph& graph) {
  size_t folded = 0;
  for (Node* node : graph.nodes) {
    if (std::ranges::all_of(node->outputs, &Value::is_constant)) {
      Graph::remove(node);
      ++folded;
    }
    for (const auto& region : node->regions) folded += fold_constants(*region);
  }
  remove_dead_code(graph);
  return folded;
}

}  // namespace onnxlens
