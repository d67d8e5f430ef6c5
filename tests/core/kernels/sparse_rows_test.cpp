#include "kernels/gemm/sparse_rows.h"

#include <algorithm>
#include <string_view>

#include "base/algorithm.h"
#include "float_support.h"

namespace onnxlens::kernels {
namespace {

struct Operands {
  Operands(size_t rows, size_t columns, size_t depth, float density)
      : rows(rows),
        columns(columns),
        depth(depth),
        a(sparse_floats(rows * depth, 1, density)),
        b(random_floats(depth * columns, 2)),
        bias(random_floats(columns, 3)) {}

  /// The residual, where `round` gives one, is the output itself.
  std::vector<float> product(void (*run)(const Gemm&), uint32_t round) const {
    const Activation activations[] = {{}, {UnaryFunction::Relu}, {UnaryFunction::Clip, -1, 1}, {UnaryFunction::Gelu}};
    std::vector<float> packed(packed_size(depth, columns));
    pack_matrix(b.data(), columns, 1, depth, columns, packed.data());
    auto c = random_floats(rows * (columns + 2), 4);
    const Epilogue epilogue{round % 5 == 0 ? 0.5F : 1, round % 7 < 4 ? bias.data() : nullptr,
                            round % 3 == 0 ? c.data() : nullptr, activations[round % 4]};
    run({rows, columns, depth, a.data(), depth, packed.data(), c.data(), columns + 2, epilogue});
    return c;
  }

  bool products_agree(uint32_t round) const {
    return std::ranges::equal(product(multiply_sparse_rows, round), product(multiply_serially, round),
                              [](float x, float y) { return x == y || (std::isnan(x) && std::isnan(y)); });
  }

  size_t rows, columns, depth;
  std::vector<float> a, b, bias;
};

TEST_CASE("skipping zeros gives exactly the dense product") {
  const float densities[] = {0, 0.1F, 0.5F, 0.9F, 1};
  uint32_t round = 0;
  for (const size_t rows : {1, 9, 261}) {
    for (const size_t columns : {31, 64, 171}) {
      for (const size_t depth : {1, 19, 128, 259}) {
        ++round;
        INFO(rows, " x ", columns, " x ", depth);
        CHECK(Operands(rows, columns, depth, densities[round / 2 % 5]).products_agree(round));
      }
    }
  }
}

TEST_CASE("zero times a weight that is not finite is still NaN, and such an activation stays in its row") {
  for (const float odd : {INFINITY, -INFINITY, NAN}) {
    Operands operands(12, 192, 300, 0);
    operands.b[290 * 192 + 77] = odd;
    operands.a[5 * 300 + 131] = odd;
    CHECK(operands.products_agree(12));
    const auto c = operands.product(multiply_sparse_rows, 12);
    CHECK(std::ranges::count_if(c, [](float x) { return !std::isfinite(x); }) == 12 + 192 - 1);
  }
}

TEST_CASE("a product skips zeros where they are many and the matrices are large") {
  const auto algorithm = [](size_t rows, size_t columns, float density) {
    take_algorithm();
    Operands(rows, columns, 256, density).product(multiply, 1);
    return std::string_view(take_algorithm());
  };
  CHECK(algorithm(64, 256, 0.3F) == "sparse rows");
  CHECK(algorithm(64, 256, 0.8F) == "panels");
  CHECK(algorithm(512, 16, 0.1F) == "panels");
  CHECK(algorithm(4, 2048, 0.1F) == "panels");
}

}  // namespace
}  // namespace onnxlens::kernels
