#include "kernels/block/gemm.h"

#include <algorithm>

#include "base/scratch.h"
#include "integer_support.h"

namespace onnxlens::kernels {
namespace {

using namespace block;

int field(const uint8_t* bytes, size_t index, size_t bits) {
  return (bytes[index * bits / 8] >> (index * bits % 8)) & ((1 << bits) - 1);
}

/// Makes rounding to 8 bits lossless: integers up to 127, which each block holds, times a factor of the block's own.
void make_roundable(std::vector<float>& input, const BlockShape& shape) {
  for (size_t i = 0; i < input.size(); ++i) {
    const size_t k = i % shape.depth;
    input[i] = (k % shape.block_size == 0 ? -127 : std::round(input[i] * 127)) /
               static_cast<float>(128 << (k / shape.block_size % 3));
  }
}

void check_product(const BlockShape& shape, size_t rows, bool rounds_rows) {
  const bool has_zero_points = shape.has_zero_points;
  const size_t blocks = shape.blocks(), zero_bytes = (blocks * shape.bits + 7) / 8, columns = shape.columns;
  const auto codes = random_codes(columns * blocks * shape.block_bytes(), 1),
             zeros = random_codes(columns * zero_bytes, 2);
  const auto scales = random_floats(columns * blocks, 3), bias = random_floats(columns, 4),
             residual = random_floats(rows * columns, 5);
  auto input = random_floats(rows * shape.depth, 6);
  if (rounds_rows) make_roundable(input, shape);
  Scratch scratch;
  auto* packed = scratch.take<std::byte>(shape.packed_bytes());
  pack_weights(shape, codes.data(), scales.data(), has_zero_points ? zeros.data() : nullptr, packed);
  const Epilogue epilogue{
      .scale = 0.5F, .bias = bias.data(), .residual = residual.data(), .activation = {UnaryFunction::LeakyRelu, 0.5F}};
  std::vector<float> output(rows * columns);
  multiply(input.data(), rows, {shape, packed, rounds_rows, epilogue}, output.data());
  std::vector<double> expected;
  for (size_t i = 0; i < output.size(); ++i) {
    double sum = 0;
    for (size_t k = 0, n = i % columns; k < shape.depth; ++k) {
      const size_t block = k / shape.block_size;
      const int zero = has_zero_points ? field(&zeros[n * zero_bytes], block, shape.bits) : 1 << (shape.bits - 1);
      const int code = field(&codes[n * blocks * shape.block_bytes()], k, shape.bits);
      sum += double{input[i / columns * shape.depth + k]} * (code - zero) * scales[n * blocks + block];
    }
    expected.push_back(plain_epilogue(epilogue, sum, i % columns, i));
  }
  CHECK(largest_difference(output, expected) < 1e-5 * (1 << shape.bits) * epilogue.scale);
}

}  // namespace

TEST_CASE("block-quantised products equal those of the dequantised weights") {
  const size_t sizes[][4] = {{1, 1, 1, 16}, {1, 96, 103, 32}, {7, 75, 17, 16},   {4, 300, 16, 128}, {5, 40, 3, 48},
                             {2, 0, 3, 32}, {67, 40, 70, 32}, {2, 160, 300, 64}, {261, 48, 150, 16}};
  for (const auto& [rows, depth, columns, block_size] : sizes) {
    for (const size_t bits : {2, 4, 8}) {
      for (const int mode : {0, 1, 2, 3}) {
        CAPTURE(depth);
        CAPTURE(bits);
        CAPTURE(mode);
        check_product({depth, columns, bits, block_size, mode >= 2}, rows, mode % 2 == 1);
      }
    }
  }
}

TEST_CASE("rounded rows give the same bits together as alone, whatever digits the scales have") {
  constexpr size_t kRows = 7, kDepth = 192, kColumns = 80;
  auto codes = random_codes(kColumns * kDepth, 1);
  const auto zeros = random_codes(kColumns * kDepth / 16, 4);
  auto input = random_floats(kRows * kDepth, 2);
  // The largest sums that a block can have, and a row near the largest floats.
  std::fill_n(codes.begin(), kDepth / 2, 0);
  std::fill_n(input.begin(), kDepth, -1);
  for (size_t k = 0; k < kDepth; ++k) input[kDepth + k] *= 1e33F;
  const BlockShape shapes[] = {{kDepth, kColumns, 4, 32},       {kDepth, kColumns, 4, 64},
                               {kDepth, kColumns, 4, 32, true}, {kDepth, kColumns, 2, 16},
                               {kDepth, kColumns, 8, 32},       {kDepth, kColumns, 2, 64, true},
                               {kDepth, kColumns, 8, 64, true}};
  for (const BlockShape& shape : shapes) {
    CAPTURE(&shape - shapes);
    auto scales = random_floats(kColumns * shape.blocks(), 3);
    // The first three panels have short scales, but the second has one that is far smaller than its column's others.
    for (size_t i = 0; i < 48 * shape.blocks(); ++i) scales[i] = std::round(scales[i] * 32767) / 32768;
    scales[20 * shape.blocks()] = 0x1.8p-20F;
    std::fill_n(&scales[40 * shape.blocks()], shape.blocks(), 0);
    Scratch scratch;
    auto* packed = scratch.take<std::byte>(shape.packed_bytes());
    pack_weights(shape, codes.data(), scales.data(), shape.has_zero_points ? zeros.data() : nullptr, packed);
    std::vector<float> together(kRows * kColumns), alone(together.size());
    multiply(input.data(), kRows, {shape, packed, true}, together.data());
    for (size_t row = 0; row < kRows; ++row)
      multiply(&input[row * kDepth], 1, {shape, packed, true}, &alone[row * kColumns]);
    CHECK(together == alone);
    CHECK(std::ranges::all_of(together, [](float x) { return std::isfinite(x); }));
  }
}

TEST_CASE("a NaN in a row reaches that row's results, also when rows are rounded") {
  const BlockShape shape{64, 2, 4, 32};
  const auto codes = random_codes(64, 1);
  Scratch scratch;
  auto* packed = scratch.take<std::byte>(shape.packed_bytes());
  pack_weights(shape, codes.data(), random_floats(4, 2).data(), nullptr, packed);
  auto input = random_floats(128, 3);
  input[37] = NAN;
  for (const bool rounds_rows : {false, true}) {
    float output[4];
    multiply(input.data(), 2, {shape, packed, rounds_rows}, output);
    CHECK((std::isnan(output[0]) && std::isnan(output[1]) && std::isfinite(output[2])));
  }
}

}  // namespace onnxlens::kernels
