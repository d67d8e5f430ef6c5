#include <doctest/doctest.h>

#include "ir/module.h"
#include "ops/math/elementwise.h"
#include "passes/rewrite/pattern.h"
#include "passes/rewrite/rewriter.h"

namespace onnxlens {
namespace {

using enum BinaryFunction;

constexpr Capture kA{0}, kB{1}, kNumber{2};

struct TestModule : Module {
  Value* input(Dims dims = {2}) { return builder.add_input(Type::tensor(ElementType::Float32, std::move(dims))); }
  Value* apply(BinaryFunction function, Value* a, Value* b) { return builder.emit(binary_op(function), {a, b}); }

  Builder builder{graph, symbols};
};

TEST_CASE("a pattern tries both orders of commutative operands, and only of those") {
  TestModule m;
  Value *x = m.input(), *y = m.input();
  Value* sum = m.apply(Add, m.apply(Mul, y, x), x);
  const Match found = match(kA + kA * kB, sum);
  CHECK(found[kA] == x);
  CHECK(found[kB] == y);
  CHECK_FALSE(match(kA + kA * kA, sum)[kA]);
  CHECK_FALSE(match(kA - kA * kB, m.apply(Sub, m.apply(Mul, y, x), x))[kA]);

  int ways = 0;
  CHECK_FALSE(match(kA * kB, m.apply(Mul, x, y), [&](const Match&) { return ++ways == 0; }));
  CHECK(ways == 2);
}

TEST_CASE("a scalar adds no axes, and a sole value has one reader") {
  TestModule m;
  Value* x = m.input();
  Value* half = m.apply(Mul, m.builder.scalar(ElementType::Float32, 0.5), x);
  CHECK(match(kA * scalar(kNumber), half).number(kNumber) == 0.5);
  Value* matrix = m.builder.constant(Tensor::zeros(ElementType::Float32, {1, 1}));
  CHECK_FALSE(match(kA * scalar(kNumber), m.apply(Mul, x, matrix))[kA]);

  Value* once = m.apply(Sub, half, x);
  CHECK(match(sole(kA) - kB, once)[kA] == half);
  m.apply(Sub, half, x);
  CHECK_FALSE(match(sole(kA) - kB, once)[kA]);
}

TEST_CASE("a rule whose patch does not fit is reported, and leaves the graph as it was") {
  TestModule m;
  Value* x = m.input();
  m.graph.set_outputs({m.apply(Add, x, x)});
  const std::string before = print_text(m.graph, m.symbols);
  const Rule faulty = {"faulty", [](Rewriter& rewriter, Node& node) {
                         Value* three = rewriter.constant(Tensor::zeros(ElementType::Float32, {3}));
                         return rewriter.replace(node.output(), binary_op(Mul), {node.input(0), three});
                       }};
  PassLog log;
  Rewriter::run(m.graph, m.symbols, {&faulty, 1}, log);
  CHECK(log.failure.find("\"faulty\" failed at Add") != std::string::npos);
  CHECK(log.counts.at(0).times == 0);
  CHECK_NOTHROW(verify(m.graph));
  CHECK(print_text(m.graph, m.symbols) == before);
}

}  // namespace
}  // namespace onnxlens
