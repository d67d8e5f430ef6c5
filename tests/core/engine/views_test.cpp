#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "ir/builder.h"
#include "ir/module.h"
#include "ops/math/elementwise.h"
#include "ops/shape/movement.h"
#include "ops/shape/transpose.h"
#include "ops/shape/view.h"
#include "runtime/interpreter.h"
#include "runtime/plan.h"

namespace onnxlens {
namespace {

/// Cuts, turns and combines values of shape [batch, heads, width], and reads each again at a random later time.
struct RandomModule : Module {
  // Only rows longer than a block of an elementwise loop show one operand being overwritten before another is read.
  explicit RandomModule(uint32_t seed) : random(seed), width(seed % 4 == 0 ? 1040 : 16) {
    Value* const input = builder.add_input(Type::tensor(ElementType::Float32, {kUnknownDim, 8, width}));
    values = {negated(input)};
    for (int step = 0; step < 12; ++step) add_step(values[random() % values.size()]);
    for (int step = 0; step < 3; ++step) results.push_back(negated(values[values.size() - 1 - random() % 6]));
  }

  Value* negated(Value* x) { return builder.emit(unary_op(UnaryFunction::Neg), {x}); }
  Value* heads_of(Value* x, int64_t first, int64_t end, int64_t step = 1) {
    return builder.emit(slice_op(),
                        {x, builder.ints({first}), builder.ints({end}), builder.ints({1}), builder.ints({step})});
  }

  void add_step(Value* x) {
    const int64_t heads = x->type.dims[1];
    const auto head = static_cast<int64_t>(random() % heads);
    const auto swapped = [&](Value* y) { return builder.emit(transpose_op(Dims{1, 0, 2}), {y}); };
    const auto less = [&](Value* a, Value* b) { return builder.emit(binary_op(BinaryFunction::Sub), {a, b}); };
    switch (random() % 7) {
      case 0: return values.push_back(heads_of(x, head, heads));
      case 1: return values.push_back(heads_of(x, 0, head + 1, 2));
      case 2: return values.push_back(swapped(swapped(x)));
      case 3: return values.push_back(less(x, heads_of(x, head, head + 1)));
      case 4: return values.push_back(builder.emit(reshape_op(), {x, builder.ints({-1, heads, width})}));
      case 5: return values.push_back(negated(x));
      default: break;
    }
    if (head == 0) return values.push_back(less(negated(x), x));
    const Values parts = builder.emit_node(split_op(1), {x, builder.ints({head, heads - head})}, 2)->outputs;
    values.insert(values.end(), parts.begin(), parts.end());
  }

  std::minstd_rand random;
  int64_t width;
  Builder builder{graph, symbols};
  Values values;
  Values results;
};

std::vector<Datum> run(Executable& executable, const Tensor& feed) {
  Interpreter interpreter(executable, {feed}, 0);
  REQUIRE(interpreter.advance(INFINITY));
  return interpreter.results();
}

size_t count_views(const Executable& executable, const Tensor& feed, OpKind kind) {
  Plan plan;
  revise_plan(plan, executable, std::vector<Datum>{feed});
  size_t views = 0;
  for (size_t i = 0; i < plan.modes.size(); ++i)
    views += executable.steps[i].op->kind() == kind && plan.modes[i] == StepMode::Settled ? 1 : 0;
  return views;
}

TEST_CASE("slices, splits and transposes that become views give what their copies do") {
  const OpKind kinds[] = {OpKind::Slice, OpKind::Split, OpKind::Transpose};
  size_t views[3] = {};
  for (uint32_t seed = 1; seed <= 60; ++seed) {
    RandomModule viewed(seed);
    RandomModule copied(seed);
    viewed.graph.set_outputs(viewed.results);
    // An output is never in the arena, so with all of them nothing is viewed or overwritten.
    for (const Node* node : copied.graph.nodes)
      copied.results.insert(copied.results.end(), node->outputs.begin(), node->outputs.end());
    copied.graph.set_outputs(copied.results);
    Executable with_views(viewed.graph);
    Executable with_copies(copied.graph);
    // There are more batch sizes than plans, so some plans are revised from one that had views.
    for (const int64_t batch : {1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 0}) {
      Tensor feed(ElementType::Float32, {batch, 8, viewed.width});
      std::iota(feed.data<float>(), feed.data<float>() + feed.size(), 1.0F);
      const std::vector<Datum> actual = run(with_views, feed);
      const std::vector<Datum> expected = run(with_copies, feed);
      INFO("seed ", seed, ", batch ", batch);
      CHECK(std::equal(actual.begin(), actual.end(), expected.begin(), [](const Datum& a, const Datum& b) {
        const auto elements = [](const Tensor& tensor) { return std::span(tensor.data<float>(), tensor.size()); };
        return std::ranges::equal(elements(a.tensor()), elements(b.tensor()));
      }));
      for (size_t i = 0; batch == 1 && i < 3; ++i) views[i] += count_views(with_views, feed, kinds[i]);
    }
  }
  CHECK(std::ranges::min(views) > 20);
}

}  // namespace
}  // namespace onnxlens
