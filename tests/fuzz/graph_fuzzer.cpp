// Well-formed files through run and trace. The optimised run must agree with the trace, which is not optimised, though
// each finds other bytes in its new memory. graph_mutator.cpp makes the inputs.
#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "agreement.h"
#include "base/work.h"
#include "findings.h"
#include "host.h"
#include "ir/convert.h"
#include "onnx/onnx.h"
#include "session/model.h"

namespace onnxlens::fuzz {
namespace {

// Lets a Loop take some turns, and ends an endless one.
constexpr double kRunMs = 10;

/// Mostly small whole numbers, which are valid as indices, axes and sizes, with a few that are not.
Datum make_feed(const Type& type, std::minstd_rand& random, size_t salt = 0) {
  if (type.kind == TypeKind::Optional) return random() % 2 == 0 ? Datum() : make_feed(type.inner(), random);
  if (type.kind == TypeKind::Sequence)
    return Datum::sequence({make_feed(type.inner(), random), make_feed(type.inner(), random)});
  if (type.kind == TypeKind::Map) {
    return Datum::map(make_feed(Type::tensor(type.element, {2}), random).tensor(),
                      make_feed(Type::tensor(type.inner().element, {2}), random));
  }
  Dims dims = type.has_rank ? type.dims : Dims::filled(random() % 5, kUnknownDim);
  for (int64_t& dim : dims) {
    if (is_known(dim)) continue;
    // Dimensions that share a label mostly agree.
    const int64_t label = without_identity(dim);
    const bool is_free = label == kUnknownDim || random() % 8 == 0;
    dim = static_cast<int64_t>((is_free ? random() : salt + static_cast<size_t>(~label >> 32)) % 5);
  }
  Tensor numbers(ElementType::Float64, dims);
  constexpr std::array kOdd = {-1.0, -3.0, 0.5, 255.0, 0x1p31, -0x1p63, 0x1p63, HUGE_VAL, static_cast<double>(NAN)};
  const size_t rarity = random() % 3 == 0 ? 4 : 1000;
  for (double& number : std::span(numbers.data<double>(), numbers.size())) {
    number = random() % rarity == 0 ? kOdd[random() % kOdd.size()] : static_cast<double>(random() % 3);
  }
  return cast_tensor(numbers, type.element == ElementType::Unknown ? ElementType::Float32 : type.element);
}

bool has_operator(const Graph& graph, FunctionRef<bool(const Op&)> is_sought) {
  return std::ranges::any_of(graph.nodes, [&](const Node* node) {
    return is_sought(*node->op) ||
           std::ranges::any_of(node->regions, [&](const auto& region) { return has_operator(*region, is_sought); });
  });
}

/// Rewrites may change what becomes of a NaN, an infinity or a number that drowns the others.
bool stays_moderate(const std::string& trace) {
  size_t statistics = 0;
  for (size_t at = 0; (at = trace.find("\"inf\":", at + 1)) != std::string::npos; ++statistics) {
    if (trace[at + 6] != '0') return false;
  }
  return statistics > 0 && trace.find("\"firstNaN\":null") != std::string::npos &&
         trace.find("e+") == std::string::npos;
}

/// Whether rounding alone can move an output that far, as it can a tie between two largest elements.
bool is_sensitive(Program& program, const std::vector<NamedDatum>& feeds, size_t output, const Datum& wanted) {
  std::minstd_rand random;
  for (int attempt = 0; attempt < 8; ++attempt) {
    std::vector<NamedDatum> shaken = feeds;
    for (NamedDatum& feed : shaken) {
      if (feed.datum.kind() != DatumKind::Tensor || !is_float(feed.datum.tensor().type())) continue;
      const ElementType type = feed.datum.tensor().type();
      Tensor numbers(ElementType::Float64, feed.datum.tensor().dims());
      convert_into(feed.datum.tensor(), numbers);
      std::uniform_real_distribution<double> noise(-1, 1);
      for (double& number : std::span(numbers.data<double>(), numbers.size()))
        number += noise(random) * (element_size(type) >= 4 ? 1e-5 : 1e-2);
      feed.datum = converted(numbers, type);
    }
    const std::unique_ptr<Trace> trace = program.trace(shaken, false);
    if (!trace->advance(kRunMs) || !difference(trace->outputs()[output].datum, wanted, Closeness::Near).empty())
      return true;
  }
  return false;
}

void compare_runs(Program& program, const Module& module, const std::vector<NamedDatum>& feeds) {
  std::unique_ptr<Run> run;
  bool have_finished = true;
  fill_new_memory_with(0xff);
  const std::optional<Error> error =
      error_of([&] { have_finished = (run = program.start(feeds, {}))->advance(kRunMs); });
  fill_new_memory_with(0);
  const std::unique_ptr<Trace> trace = program.trace(feeds, false);
  if (!trace->advance(kRunMs) || !have_finished) return;
  // A known departure: see "Reshape" in docs/corners.md.
  const bool has_empty_feed = std::ranges::any_of(feeds, [](const NamedDatum& feed) {
    return feed.datum.kind() == DatumKind::Tensor && feed.datum.tensor().size() == 0;
  });
  if (has_empty_feed && has_operator(module.graph, [](const Op& op) { return op.kind() == OpKind::Reshape; })) return;
  if (const std::string text = broken_inference(module.graph, feeds, trace->outputs()); !text.empty())
    report_finding(format("{}\n{}", text, program.ir(Stage::Imported)));
  if (has_operator(module.graph, [](const Op& op) { return op.has(Op::kRandom); })) return;
  const bool is_moderate = stays_moderate(trace->describe());
  if (error && error->code != ErrorCode::Limit && is_moderate) report_finding("only the run fails: " + error->message);
  for (size_t i = 0; !error && i < run->outputs().size(); ++i) {
    const auto differs = [&](Closeness closeness) {
      return difference(run->outputs()[i].datum, trace->outputs()[i].datum, closeness);
    };
    if (differs(Closeness::Same).empty()) continue;
    const bool is_rewritten = program.ir(Stage::Imported) != program.ir(Stage::Optimized);
    const std::string text = differs(!is_rewritten ? Closeness::Same
                                     : is_moderate ? Closeness::Near
                                                   : Closeness::SameShape);
    if (text.empty() || (is_rewritten && is_sensitive(program, feeds, i, trace->outputs()[i].datum))) continue;
    report_finding(format("output {} of the run differs from the trace's: {}\n{}{}", i, text,
                          program.ir(Stage::Imported), program.ir(Stage::Optimized)));
  }
}

void run_model(const std::string& bytes) {
  const auto source = std::make_shared<MemorySource>(bytes);
  const std::unique_ptr<Module> module = onnx::import_model(*onnx::read_model(source), {});
  const std::shared_ptr<Program> program = Model(source).convert({});
  std::minstd_rand random(std::hash<std::string>()(bytes));
  for (int round = 0; round < 2; ++round) {
    error_of([&] {
      std::vector<NamedDatum> feeds;
      const size_t salt = random();
      for (const Value* input : module->graph.inputs)
        feeds.push_back({input->name, make_feed(input->type, random, salt)});
      compare_runs(*program, *module, feeds);
    });
  }
}

}  // namespace
}  // namespace onnxlens::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace onnxlens;
  const fuzz::SmallHost host;
  fuzz::error_of([&] {
    const WorkBudget budget;
    fuzz::run_model({reinterpret_cast<const char*>(data), size});
  });
  return 0;
}
