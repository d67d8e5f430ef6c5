#include "kernels/gemm/gemm.h"

#include "base/parallel.h"
#include "float_support.h"
#include "kernels/gemm/half_weights.h"
#include "kernels/gemm/partition.h"
#include "kernels/gemm/plain.h"
#include "kernels/gemm/thin.h"
#include "kernels/movement/transpose.h"

namespace onnxlens::kernels {

using namespace gemm;
using namespace movement;

TEST_CASE("gemm equals a plain product at odd sizes, strides and epilogues") {
  const Activation activations[] = {{}, {UnaryFunction::Relu}, {UnaryFunction::Clip, -1, 1}, {UnaryFunction::Gelu}};
  uint32_t round = 0;
  for (const size_t rows : {1, 2, 3, 4, 8, 9, 15, 35}) {
    for (const size_t columns : {1, 7, 8, 21, 27, 70}) {
      for (const size_t depth : {0, 1, 3, 4, 18, 1101}) {
        ++round;
        const size_t strides[][2] = {{columns + 1, 1}, {1, depth + 3}, {2 * columns, 2}};
        const auto [depth_stride, column_stride] = strides[round / 7 % 3];
        const auto a = random_floats(rows * (depth + 3), round);
        const auto b = random_floats(2 * (depth + 3) * (columns + 1), round + 1);
        const auto bias = random_floats(columns, round + 2);
        auto c = random_floats(rows * (columns + 2), round + 3);
        const Epilogue epilogue{round % 5 == 0 ? 0.5F : 1, round % 7 < 4 ? bias.data() : nullptr,
                                round % 11 < 5 ? c.data() : nullptr, activations[round / 5 % 4]};

        std::vector<double> expected(c.begin(), c.end());
        for (size_t i = 0; i < rows * columns; ++i) {
          const size_t m = i / columns;
          const size_t n = i % columns;
          double sum = 0;
          for (size_t k = 0; k < depth; ++k) sum += a[m * (depth + 3) + k] * b[k * depth_stride + n * column_stride];
          expected[m * (columns + 2) + n] = plain_epilogue(epilogue, sum, n, m * (columns + 2) + n);
        }
        std::vector<float> packed(packed_size(depth, columns), NAN);
        pack_matrix(b.data(), depth_stride, column_stride, depth, columns, packed.data());
        Gemm product{rows, columns, depth, a.data(), depth + 3, packed.data(), c.data(), columns + 2, epilogue};
        INFO(rows, " x ", columns, " x ", depth);
        if (rows <= kThin && column_stride != 2) {
          auto other = c;
          product.c = other.data();
          multiply_unpacked(product, b.data(), depth_stride, column_stride);
          CHECK(largest_difference(other, expected) < 1e-4);
          product.c = c.data();
        }
        multiply(product);
        CHECK(largest_difference(c, expected) < 1e-4);
      }
    }
  }
}

TEST_CASE("a partition covers each element once, in blocks of whole steps that fit") {
  for (const Prepared prepared : {Prepared::Nothing, Prepared::Rows, Prepared::Columns}) {
    for (const auto [rows, columns] : {std::pair<size_t, size_t>{0, 5}, {1, 700}, {7, 33}, {300, 9}, {130, 140}}) {
      std::vector<uint8_t> visits(rows * columns);
      std::vector<uint8_t> faults(thread_count());
      const Partition partition(rows, columns, 1000, {4, 16, 64, 96, prepared}, thread_count());
      partition.for_each_block([&](const Block& block, size_t thread) {
        faults[thread] |= block.first_row % 4 != 0 || block.first_column % 16 != 0 ||
                          block.rows > std::min<size_t>(partition.block_rows(), 64) || block.columns > 96;
        for (size_t row = block.first_row; row < block.end_row(); ++row) {
          for (size_t column = block.first_column; column < block.end_column(); ++column)
            ++visits[row * columns + column];
        }
      });
      CHECK(visits == std::vector<uint8_t>(rows * columns, 1));
      CHECK(faults == std::vector<uint8_t>(thread_count()));
    }
  }
}

TEST_CASE("weights are narrowed only when nothing is lost, and then give the same product") {
  constexpr size_t kDepth = 337;
  constexpr size_t kColumns = 75;
  for (const HalfFormat format : {HalfFormat::Bfloat16, HalfFormat::Float16}) {
    auto b = random_floats(kDepth * kColumns, 1);
    const float steps = format == HalfFormat::Float16 ? 2048 : 256;
    for (float& x : b) x = std::round(x * steps) / steps;
    b[0] = -0x1p-24F;
    for (const float lossy : {0.1F, 65537.0F, 0x1.004p-24F}) {
      b.back() = lossy;
      CHECK(!half_format(b.data(), b.size()));
    }
    b.back() = 49152;
    REQUIRE(half_format(b.data(), b.size()) == format);
    std::vector<float> wide(packed_size(kDepth, kColumns));
    std::vector<uint16_t> narrow(wide.size());
    pack_matrix(b.data(), kColumns, 1, kDepth, kColumns, wide.data());
    pack_half_matrix(format, b.data(), kColumns, 1, kDepth, kColumns, narrow.data());
    for (const size_t rows : {1, 2, 7}) {
      const auto a = random_floats(rows * kDepth, 2);
      const auto addends = random_floats(rows * kColumns, 3);
      std::vector<float> expected(addends.size());
      std::vector<float> actual(addends.size());
      const Epilogue epilogue{2, addends.data(), addends.data(), {UnaryFunction::LeakyRelu, 0.5F}};
      multiply({rows, kColumns, kDepth, a.data(), kDepth, wide.data(), expected.data(), kColumns, epilogue});
      multiply_by_halves({rows, kColumns, kDepth, a.data(), kDepth, nullptr, actual.data(), kColumns, epilogue}, format,
                         narrow.data());
      CHECK(actual == expected);
    }
  }
}

TEST_CASE("products of float64, of 64-bit integers and of tiny matrices equal plain ones") {
  const auto check = []<class T>(size_t rows, size_t columns, size_t depth, bool transposes_b, size_t count, T) {
    std::vector<T> a(count * rows * depth), b(count * depth * columns), expected(count * rows * columns);
    for (size_t i = 0; i < a.size(); ++i) a[i] = static_cast<T>(i * 7 % 11) - 5;
    for (size_t i = 0; i < b.size(); ++i) b[i] = static_cast<T>(i * 5 % 13) - 6;
    for (size_t i = 0; i < expected.size() * depth; ++i) {
      const size_t k = i % depth, column = i / depth % columns, row = i / depth / columns;
      expected[i / depth] +=
          a[row * depth + k] *
          b[row / rows * depth * columns + (transposes_b ? column * depth + k : k * columns + column)];
    }
    std::vector<T> c(expected.size(), 99);
    const PlainGemm<T> product{rows, columns, depth, a.data(), b.data(), c.data(), transposes_b};
    if constexpr (std::is_same_v<T, float>) {
      multiply_tiny(product, count);
    } else {
      multiply_plainly(product);
    }
    CHECK((c == expected));
  };
  for (const size_t rows : {1, 2, 3, 4, 9}) {
    for (const size_t columns : {1, 2, 3, 4, 13}) {
      for (const size_t depth : {0, 1, 3, 4, 301}) {
        for (const bool transposes_b : {false, true}) {
          check(rows, columns, depth, transposes_b, 1, double{});
          check(rows, columns, depth, transposes_b, 1, uint64_t{});
        }
        if (depth > 0 && std::max(columns, depth) <= kTinySide) check(rows, columns, depth, false, 5, float{});
      }
    }
  }
}

TEST_CASE("transpose_2d interleaves and separates a few channels of many pixels") {
  for (const size_t size : {1, 2, 4, 8}) {
    for (const auto& [rows, columns] :
         {std::pair<size_t, size_t>{2, 256}, {3, 263}, {4, 301}, {256, 2}, {263, 3}, {301, 4}}) {
      std::vector<uint8_t> in(rows * columns * size);
      std::vector<uint8_t> expected = in;
      std::vector<uint8_t> out = in;
      for (size_t i = 0; i < in.size(); ++i) {
        in[i] = i % 251;
        expected[(i / size % columns * rows + i / size / columns) * size + i % size] = in[i];
      }
      transpose_2d(in.data(), columns, out.data(), rows, rows, columns, size);
      CHECK((out == expected));
    }
  }
}

TEST_CASE("transpose_2d moves every element size and touches nothing else") {
  for (const size_t size : {1, 2, 4, 8, 16}) {
    for (const size_t rows : {0, 1, 2, 3, 8, 45, 300}) {
      for (const size_t columns : {1, 4, 19, 261}) {
        const size_t gap = rows == 2 ? 0 : 2;
        std::vector<uint8_t> in(rows * (columns + 1) * size);
        for (size_t i = 0; i < in.size(); ++i) in[i] = i % 251;
        std::vector<uint8_t> out(columns * (rows + gap) * size, 255);
        auto expected = out;
        for (size_t i = 0; i < rows * columns * size; ++i) {
          const size_t row = i / size / columns;
          const size_t column = i / size % columns;
          expected[(column * (rows + gap) + row) * size + i % size] =
              in[(row * (columns + 1) + column) * size + i % size];
        }
        transpose_2d(in.data(), columns + 1, out.data(), rows + gap, rows, columns, size);
        CHECK(out == expected);
      }
    }
  }
}

}  // namespace onnxlens::kernels
