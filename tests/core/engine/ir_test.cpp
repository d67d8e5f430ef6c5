#include <doctest/doctest.h>

#include <random>

#include "ir/builder.h"
#include "ir/module.h"
#include "ops/math/elementwise.h"
#include "ops/shape/movement.h"
#include "ops/shape/transpose.h"
#include "ops/shape/view.h"
#include "passes/passes.h"
#include "runtime/arena_layout.h"
#include "runtime/interpreter.h"
#include "runtime/plan.h"

namespace onnxlens {
namespace {

using enum ElementType;

struct TestModule : Module {
  Value* input(Dims dims) { return builder.add_input(Type::tensor(Float32, std::move(dims))); }
  Value* apply(UnaryFunction function, Value* x) { return builder.emit(unary_op(function), {x}); }
  std::string text_of(const Value* value) const { return type_text(value->type, symbols); }

  Builder builder{graph, symbols};
};

TEST_CASE("symbols survive broadcasting, reshaping and arithmetic on shapes") {
  TestModule m;
  Value* x = m.input({m.symbols.fresh("batch"), m.symbols.fresh("length"), 12});
  Value* sum = m.builder.emit(binary_op(BinaryFunction::Add), {x, m.input({12})});
  CHECK(same_dims(sum->type.dims, x->type.dims));
  CHECK(m.text_of(m.builder.emit(reshape_op(), {x, m.builder.ints({0, 0, -1, 4})})) == "float32[batch, length, 3, 4]");
  Value* like = m.builder.emit(reshape_op(), {m.input({kUnknownDim}), m.builder.emit(shape_op(), {x})});
  CHECK(same_dims(like->type.dims, x->type.dims));
}

TEST_CASE("a shared label is shown, but does not prove two sizes equal") {
  TestModule m;
  Value* a = m.input({m.symbols.fresh("n")});
  Value* sum = m.builder.emit(binary_op(BinaryFunction::Add), {a, m.input({m.symbols.fresh("n")})});
  CHECK(m.text_of(sum) == "float32[n]");
  CHECK_FALSE(same_dims(sum->type.dims, a->type.dims));
}

TEST_CASE("a large constant is folded only when it is loaded, and packed once") {
  TestModule m;
  int reads = 0;
  const auto weight = std::make_shared<const Constant>(Float32, Dims{64, 32}, [&] {
    ++reads;
    Tensor tensor = Tensor::zeros(Float32, {64, 32});
    tensor.data<float>()[1] = 7;
    return tensor;
  });
  const ConstantPtr folded = m.builder.emit(transpose_op(Dims{1, 0}), {m.builder.constant(weight)})->constant;
  REQUIRE(folded);
  CHECK(reads == 0);
  const auto as_is = [](const Tensor& tensor) { return tensor; };
  const Tensor packed = folded->packed("as is", as_is);
  CHECK(packed.data<float>()[64] == 7);
  CHECK(folded->packed("as is", as_is).bytes() == packed.bytes());
  CHECK(reads == 1);
}

TEST_CASE("the verifier refuses a use before its definition, and one that is not recorded") {
  TestModule m;
  Value* first = m.apply(UnaryFunction::Exp, m.input({2}));
  m.graph.set_outputs({m.apply(UnaryFunction::Neg, first)});
  CHECK_NOTHROW(verify(m.graph));
  std::swap(m.graph.nodes[0], m.graph.nodes[1]);
  CHECK_THROWS_WITH(verify(m.graph), doctest::Contains("used before it is defined"));
  std::swap(m.graph.nodes[0], m.graph.nodes[1]);
  first->users.clear();
  CHECK_THROWS_WITH(verify(m.graph), doctest::Contains("unrecorded uses"));
}

TEST_CASE("dead code and constant nodes are removed") {
  TestModule m;
  Value* x = m.input({2});
  m.apply(UnaryFunction::Exp, x);
  Value* three = m.apply(UnaryFunction::Sqrt, m.builder.scalar(Float32, 9));
  m.graph.set_outputs({m.builder.emit(binary_op(BinaryFunction::Max), {x, three})});
  fold_constants(m.graph);
  CHECK(print_text(m.graph, m.symbols) ==
        "graph(%$0: float32[2]) {\n  %$1: float32[] = const 3\n  %$2: float32[2] = Max(%$0, %$1)\n  return %$2\n}\n");
}

TEST_CASE("live blocks of an arena never overlap, and freed ones merge") {
  std::mt19937 random(1);
  ArenaLayout layout;
  std::vector<std::pair<int64_t, int64_t>> live;
  for (int round = 0; round < 2000; ++round) {
    if (live.size() > random() % 24) {
      std::swap(live[random() % live.size()], live.back());
      layout.give_back(live.back().first, live.back().second);
      live.pop_back();
      continue;
    }
    const auto bytes = static_cast<int64_t>(1 + random() % 5000);
    const int64_t offset = layout.take(bytes);
    for (const auto& [other, length] : live) REQUIRE((offset >= other + length || other >= offset + bytes));
    live.emplace_back(offset, bytes);
  }
  for (const auto& [offset, bytes] : live) layout.give_back(offset, bytes);
  CHECK(layout.take(layout.size()) == 0);
}

TEST_CASE("a chain runs in one block of the arena, and can pause after every operator") {
  TestModule m;
  Value* x = m.input({kUnknownDim});
  for (int i = 0; i < 9; ++i) x = m.apply(UnaryFunction::Neg, x);
  m.graph.set_outputs({x});
  Executable executable(m.graph);
  Tensor feed = Tensor::zeros(Float32, {1024});
  feed.data<float>()[5] = 2;
  const std::vector<Datum> arguments = {feed};
  Plan plan;
  revise_plan(plan, executable, arguments);
  CHECK(plan.arena_bytes == feed.byte_size());

  Interpreter paused(executable, arguments, 0);
  for (size_t step = 1; step <= 9; ++step) {
    REQUIRE_FALSE(paused.advance(0));
    CHECK(paused.steps_done() == step);
    // Another run in between must not disturb it.
    CHECK(Interpreter(executable, {Tensor::zeros(Float32, {1024})}, 0).advance(1e9));
  }
  REQUIRE(paused.advance(0));
  CHECK(paused.results()[0].tensor().data<float>()[5] == -2);
  CHECK(feed.data<float>()[5] == 2);
}

TEST_CASE("a plan that is revised again and again equals a new one") {
  TestModule m;
  // The first input's result escapes, the second's are in the arena, and the third's are known when it is short.
  Value* escaping = m.apply(UnaryFunction::Neg, m.input({kUnknownDim}));
  Value* x = m.apply(UnaryFunction::Abs, m.apply(UnaryFunction::Neg, m.input({kUnknownDim, 2})));
  Value* turned = m.builder.emit(transpose_op(Dims{1, 0}), {x});
  Value* size = m.builder.emit(shape_op(0, 1), {m.input({kUnknownDim})});
  Value* spread = m.builder.emit(expand_op(), {size, size});
  m.graph.set_outputs({escaping, m.apply(UnaryFunction::Neg, turned),
                       m.apply(UnaryFunction::Neg, m.apply(UnaryFunction::Neg, spread))});
  const Executable executable(m.graph);

  std::minstd_rand random(1);
  int64_t lengths[] = {1, 1, 1};
  Plan revised;
  for (int round = 0; round < 60; ++round) {
    lengths[random() % 3] = static_cast<int64_t>(random() % 130);
    const std::vector<Datum> arguments = {Tensor(Float32, {lengths[0]}), Tensor(Float32, {lengths[1], 2}),
                                          Tensor(Float32, {lengths[2]})};
    Plan fresh;
    revise_plan(fresh, executable, arguments);
    revise_plan(revised, executable, arguments);
    CHECK(revised.arena_bytes == fresh.arena_bytes);
    CHECK((revised.modes == fresh.modes && revised.is_brief == fresh.is_brief));
    CHECK(std::ranges::equal(revised.places, fresh.places, [](const Plan::Place& a, const Plan::Place& b) {
      return a.type == b.type && a.offset == b.offset && a.known.byte_size() == b.known.byte_size() &&
             std::equal(a.known.bytes(), a.known.bytes() + a.known.byte_size(), b.known.bytes());
    }));
  }
}

}  // namespace
}  // namespace onnxlens
