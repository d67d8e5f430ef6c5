#include <algorithm>
#include <cstring>
#include <numeric>

#include "float_support.h"
#include "kernels/elementwise/cast.h"
#include "kernels/elementwise/chain.h"
#include "kernels/elementwise/minifloat.h"
#include "kernels/image/resample.h"
#include "kernels/movement/gather.h"
#include "kernels/movement/strided.h"
#include "kernels/movement/transpose.h"
#include "kernels/reduce/ranking.h"

namespace onnxlens::kernels {
namespace {

using namespace elementwise;
using namespace image;
using namespace movement;
using namespace reduce;

constexpr ElementType kFloat = ElementType::Float32;

size_t offset_of(const Dims& position, const Dims& strides) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < position.size(); ++axis) offset += position[axis] * strides[axis];
  return static_cast<size_t>(offset);
}

std::vector<uint8_t> numbered_bytes(size_t count) {
  std::vector<uint8_t> bytes(count);
  for (size_t i = 0; i < count; ++i) bytes[i] = static_cast<uint8_t>(i * 7 + i / 251);
  return bytes;
}

}  // namespace

TEST_CASE("copy_strided equals a plain loop for every element size and kind of stride") {
  for (const size_t size : {1, 2, 4, 8, 16}) {
    for (const int64_t row : {1, 2, 3, 7, 37}) {
      const Dims dims = {3, 5, row};
      const Dims kinds[] = {{5 * row, row, 1}, {400, 40, 1},  {400, 1, 6}, {1, 3, 15},
                            {0, 1, 0},         {-200, 0, -2}, {400, 80, 2}};
      for (const Dims& strides : kinds) {
        const std::vector<uint8_t> from = numbered_bytes(2000 * size);
        const uint8_t* origin = from.data() + 500 * size;
        std::vector<uint8_t> actual(element_count(dims) * size);
        std::vector<uint8_t> expected = actual;
        Dims position = {0, 0, 0};
        for (size_t i = 0; i < element_count(dims); ++i, next_position(position, dims)) {
          std::memcpy(&expected[i * size], &from[(500 + offset_of(position, strides)) * size], size);
        }
        copy_strided(origin, strides, actual.data(), strides_of(dims), dims, size);
        CHECK((actual == expected));
      }
    }
  }
}

TEST_CASE("copy_strided equals a plain loop for tiles and for transposes of small planes") {
  // The shape, and the strides of the source.
  const std::pair<Dims, Dims> copies[] = {{{9, 5, 37, 3}, {0, 3, 0, 1}},
                                          {{1, 1, 2101, 2}, {0, 0, 0, 1}},
                                          {{11, 13, 11, 3}, {0, 1, 0, 0}},
                                          {{1, 19, 3, 3}, {0, 9, 1, 3}},
                                          {{1, 2, 23, 35}, {0, 805, 1, 23}}};
  for (const size_t size : {1, 2, 4, 8}) {
    const std::vector<uint8_t> from = numbered_bytes(2000 * size);
    for (const auto& [dims, strides] : copies) {
      std::vector<uint8_t> actual(element_count(dims) * size), expected;
      Dims position = {0, 0, 0, 0};
      for (size_t i = 0; i < element_count(dims); ++i, next_position(position, dims))
        std::copy_n(&from[offset_of(position, strides) * size], size, std::back_inserter(expected));
      copy_strided(from.data(), strides, actual.data(), strides_of(dims), dims, size);
      CHECK((actual == expected));
    }
  }
}

TEST_CASE("copy_strided equals a plain loop for many short rows, and writes nothing between them") {
  for (const size_t size : {1, 2, 4, 8, 16}) {
    for (const int64_t row : {2, 3, 4, 7, 17, 24, 31}) {
      for (const Dims& dims : {Dims{1, 1, 301, row}, {5, 13, 7, row}, {67, 3, 2, row}, {3, 290, 2, row}}) {
        // Rows that are dense, reversed and repeated.
        for (const int64_t step : {1, -2, 0}) {
          const Dims from_strides = {5, 0, -3, step};
          const Dims room = {dims[0], dims[1], dims[2] + 1, row + 1}, to_strides = strides_of(room);
          const std::vector<uint8_t> from = numbered_bytes(2000 * size);
          std::vector<uint8_t> actual(element_count(room) * size), expected = actual;
          Dims position = {0, 0, 0, 0};
          for (size_t i = 0; i < element_count(dims); ++i, next_position(position, dims)) {
            std::copy_n(&from[(1000 + offset_of(position, from_strides)) * size], size,
                        &expected[offset_of(position, to_strides) * size]);
          }
          copy_strided(&from[1000 * size], from_strides, actual.data(), to_strides, dims, size);
          CHECK((actual == expected));
        }
      }
    }
  }
}

TEST_CASE("transpose_2d equals a plain loop at ragged edges, and writes nothing past them") {
  for (const size_t size : {1, 2, 4, 8, 16}) {
    for (const size_t rows : {1, 3, 4, 7, 9, 131, 263}) {
      for (const size_t columns : {1, 2, 5, 8, 13, 35}) {
        const std::vector<uint8_t> in = numbered_bytes(rows * columns * size);
        std::vector<uint8_t> actual((rows + 1) * columns * size), expected = actual;
        for (size_t i = 0; i < rows * columns; ++i)
          std::copy_n(&in[i * size], size, &expected[(i % columns * (rows + 1) + i / columns) * size]);
        transpose_2d(in.data(), columns, actual.data(), rows + 1, rows, columns, size);
        CHECK((actual == expected));
      }
    }
  }
}

TEST_CASE("wrap_indices counts negative indices from the end, and finds one out of range wherever it is") {
  const std::vector<int64_t> indices = {0, -1, 8, -9, 3, -4, 5};
  std::vector<uint32_t> places(indices.size());
  CHECK(wrap_indices(indices.data(), indices.size(), 9, places.data()));
  CHECK((places == std::vector<uint32_t>{0, 8, 8, 0, 3, 5, 5}));
  for (const int64_t bad : {int64_t{9}, int64_t{-10}, int64_t{1} << 32, int64_t{UINT32_MAX}, INT64_MIN}) {
    for (size_t at = 0; at < indices.size(); ++at) {
      std::vector<int64_t> spoilt = indices;
      spoilt[at] = bad;
      CHECK(!wrap_indices(spoilt.data(), spoilt.size(), 9, places.data()));
    }
  }
}

TEST_CASE("gather equals a plain loop for every block size") {
  const uint32_t indices[] = {4, 0, 0, 6, 2};
  for (const size_t block : {1, 2, 3, 4, 6, 8, 12, 15, 16, 33, 600}) {
    for (const size_t rows : {3, 107}) {
      const std::vector<uint8_t> from = numbered_bytes(block * rows * 7);
      std::vector<uint8_t> actual(block * rows * 5);
      std::vector<uint8_t> expected;
      for (size_t i = 0; i < actual.size(); ++i)
        expected.push_back(from[(i / block / 5 * 7 + indices[i / block % 5]) * block + i % block]);
      gather(from.data(), actual.data(), rows, 7, indices, block);
      CHECK((actual == expected));
    }
  }
}

TEST_CASE("binary and select equal plain loops under every broadcast") {
  for (const int64_t row : {1, 3, 4, 13, 49, 255, 301}) {
    const Dims dims = {2, 3, row};
    const Dims shapes[] = {dims, {row}, {3, 1}, {2, 1, row}, {}};
    const auto a = random_floats(element_count(dims), 1);
    const auto b = random_floats(element_count(dims), 2);
    std::vector<uint8_t> flags;
    for (const float value : random_floats(a.size(), 3)) flags.push_back(static_cast<uint8_t>(value > 0));
    for (size_t pair = 0; pair < 25; ++pair) {
      const Dims& a_dims = shapes[pair / 5];
      const Dims& b_dims = shapes[pair % 5];
      std::vector<double> differences;
      std::vector<double> chosen;
      std::vector<double> horner;
      std::vector<uint8_t> less;
      Dims position = {0, 0, 0};
      for (size_t i = 0; i < a.size(); ++i, next_position(position, dims)) {
        const float x = a[offset_of(position, broadcast_strides(a_dims, 3))];
        const float y = b[offset_of(position, broadcast_strides(b_dims, 3))];
        differences.push_back(x - y);
        horner.push_back(y + (x * y + x) * x);
        chosen.push_back(flags[i] != 0 ? x : y);
        less.push_back(static_cast<uint8_t>(x < y));
      }
      // Adding zeros of the whole shape makes every pair broadcast to it.
      const std::vector<float> zeros(a.size());
      const BroadcastOperand operands[] = {{a.data(), kFloat, &a_dims},
                                           {b.data(), kFloat, &b_dims},
                                           {flags.data(), ElementType::Bool, &dims},
                                           {zeros.data(), kFloat, &dims}};
      using Kind = ElementStep::Kind;
      constexpr uint8_t kFirst = ElementStep::kMostOperands;
      const auto run = [&](std::initializer_list<ElementStep> steps, void* out) {
        run_chain(steps, operands, out, dims);
      };
      std::vector<float> out(a.size());
      run({{Kind::Binary, kFloat, {0, 1}, BinaryFunction::Sub}, {Kind::Binary, kFloat, {kFirst, 3}}}, out.data());
      CHECK(largest_difference(out, differences) == 0);
      run({{Kind::Select, kFloat, {2, 0, 1}}}, out.data());
      CHECK(largest_difference(out, chosen) == 0);
      run({{Kind::Binary, kFloat, {0, 1}, BinaryFunction::Mul},
           {Kind::Binary, kFloat, {kFirst, 0}},
           {Kind::Binary, kFloat, {kFirst + 1, 0}, BinaryFunction::Mul},
           {Kind::Binary, kFloat, {1, kFirst + 2}},
           {Kind::Binary, kFloat, {kFirst + 3, 3}}},
          out.data());
      CHECK(largest_difference(out, horner) == 0);
      std::vector<uint8_t> compared(a.size());
      run({{Kind::Binary, kFloat, {0, 3}}, {Kind::Binary, ElementType::Bool, {kFirst, 1}, BinaryFunction::Less}},
          compared.data());
      CHECK((compared == less));
    }
  }
}

TEST_CASE("the quick casts of 16-bit floats equal the general one on every value and every tie") {
  for (const ElementType type : {ElementType::Float16, ElementType::Bfloat16}) {
    size_t wrong = 0;
    for (uint32_t code = 0; code < 0x10000; ++code) {
      const auto bits = static_cast<uint16_t>(code);
      float value = 0;
      cast(&bits, type, &value, kFloat, 1);
      const float expected = decode_minifloat(type, code);
      wrong += static_cast<size_t>(value != expected && !(std::isnan(value) && std::isnan(expected)));
      const float tie = value / 2 + decode_minifloat(type, (code + 1) & 0xffff) / 2;
      if (std::isnan(tie)) continue;
      const float probes[] = {value, tie, std::nextafter(tie, 0.0F), std::nextafter(tie, 2 * tie)};
      uint16_t encoded[4];
      cast(probes, kFloat, encoded, type, 4);
      wrong += static_cast<size_t>(encoded[0] != bits);
      for (size_t i = 1; i < 4; ++i) wrong += static_cast<size_t>(encoded[i] != encode_minifloat(type, probes[i], {}));
      // These two would be the tie itself if they passed through float32.
      const double wide[] = {tie, tie * (1 - 0x1p-40), tie * (1 + 0x1p-40)};
      cast(wide, ElementType::Float64, encoded, type, 3);
      for (size_t i = 0; i < 3; ++i) wrong += static_cast<size_t>(encoded[i] != encode_minifloat(type, wide[i], {}));
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("float64 is truncated to int64 before and after a number too large for the quick way") {
  const std::vector<double> values = {-0.9, 2.9, -0x1p50 - 0.5, 0x1p51 - 0.25, 0x1p51 + 1, -7.5, NAN, 1e30, 3.5};
  const std::vector<int64_t> expected = {0, 2, -(1LL << 50), (1LL << 51) - 1, (1LL << 51) + 1, -7, 0, INT64_MAX, 3};
  std::vector<int64_t> actual(values.size());
  cast(values.data(), ElementType::Float64, actual.data(), ElementType::Int64, values.size());
  CHECK((actual == expected));
}

TEST_CASE("reduce equals a plain loop at odd sizes, and keeps a NaN wherever it is") {
  for (const int64_t length : {1, 3, 15, 17, 70, 2311}) {
    for (const int64_t inner : {1, 2, 5, 16, 39}) {
      const AxisView view({2, length, inner}, 1);
      std::vector<float> in = random_floats(view.lines() * view.length, 5);
      std::vector<float> out(view.lines());
      std::vector<double> sums(out.size(), 0);
      std::vector<double> lows(out.size(), 1);
      for (size_t i = 0; i < in.size(); ++i) {
        const size_t line = i / view.inner / view.length * view.inner + i % view.inner;
        sums[line] += in[i];
        lows[line] = std::min<double>(lows[line], in[i]);
      }
      reduce_along(ReduceFunction::Sum, kFloat, in.data(), out.data(), view);
      CHECK(largest_difference(out, sums) < 1e-4);
      reduce_along(ReduceFunction::Min, kFloat, in.data(), out.data(), view);
      CHECK(largest_difference(out, lows) == 0);
      for (const size_t at : {size_t{0}, view.length / 2, view.length - 1}) {
        std::vector<float> spoilt = in;
        spoilt[at * view.inner] = NAN;
        reduce_along(ReduceFunction::Max, kFloat, spoilt.data(), out.data(), view);
        CHECK((std::isnan(out[0]) && !std::isnan(out[1])));
      }
    }
  }
}

TEST_CASE("reduce equals a plain loop down the columns of many small blocks") {
  for (const int64_t length : {2, 7, 32, 33}) {
    const AxisView view({301, length, 2}, 1);
    std::vector<int64_t> in(view.lines() * view.length), actual(view.lines()), expected = actual;
    for (size_t i = 0; i < in.size(); ++i) {
      in[i] = static_cast<int64_t>(i * i % 1009) << 40;
      expected[i / view.inner / view.length * view.inner + i % view.inner] += in[i];
    }
    reduce_along(ReduceFunction::Sum, ElementType::Int64, in.data(), actual.data(), view);
    CHECK((actual == expected));
  }
}

TEST_CASE("resample equals a plain loop along inner and outer axes") {
  Blends blends;
  for (uint32_t row = 0; row < 11; ++row) {
    for (uint32_t term = 0; term < row % 5; ++term)
      blends.terms.push_back({(row * 3 + term) % 7, 0.25 * term - 0.1 * row});
    blends.end_row();
  }
  for (const int64_t outer : {1, 4, 37, 70}) {
    for (const int64_t inner : {1, 3, 4, 22, 35}) {
      const AxisView view({outer, 7, inner}, 1);
      const auto in = random_floats(view.lines() * 7, 6);
      std::vector<double> expected(view.lines() * 11);
      for (size_t i = 0; i < expected.size(); ++i) {
        const size_t row = i / view.inner % 11;
        for (size_t t = row == 0 ? 0 : blends.ends[row - 1]; t < blends.ends[row]; ++t) {
          expected[i] += blends.terms[t].weight *
                         in[(i / view.inner / 11 * 7 + blends.terms[t].index) * view.inner + i % view.inner];
        }
      }
      std::vector<float> out(expected.size(), NAN);
      resample(kFloat, in.data(), out.data(), view, blends);
      CHECK(largest_difference(out, expected) < 1e-5);
    }
  }
}

TEST_CASE("top_k equals a stable sort, for lines short and long") {
  const auto check = []<class T>(ElementType type, T lowest) {
    for (const int64_t length : {1, 7, 32, 33, 701}) {
      std::vector<T> in;
      for (const float value : random_floats(length, 7))
        in.push_back(value < -0.7 ? lowest : static_cast<T>(std::round(value * 40)));
      for (const bool largest : {true, false}) {
        std::vector<int64_t> order(in.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, [&](int64_t a, int64_t b) { return largest ? in[b] < in[a] : in[a] < in[b]; });
        for (const int64_t k : {1, 2, 7, 64, 130, 255, 257, 701}) {
          std::vector<int64_t> actual(std::min(k, length));
          top_k(type, in.data(), {{length}, 0}, actual.size(), largest, actual.data());
          CHECK(std::equal(actual.begin(), actual.end(), order.begin()));
        }
      }
    }
  };
  check(kFloat, -INFINITY);
  check(ElementType::Float64, -1e300);
  check(ElementType::Int64, int64_t{INT64_MIN});
}

TEST_CASE("top_k finds the best when evenly spaced samples see only those") {
  const AxisView view({4096, 2}, 0);
  std::vector<float> in(view.length * view.inner);
  // Every 16th row is large, so a sample promises far more large elements than there are.
  for (size_t i = 0; i < in.size(); ++i) {
    const size_t row = i / view.inner;
    in[i] = static_cast<float>(row % 16 == 0 ? 10000 + row : row);
  }
  std::vector<int64_t> expected;
  for (int64_t row = 4080; row >= 0; row -= 16) expected.insert(expected.end(), 2, row);
  for (int64_t row = 4095; row > 4090; --row) expected.insert(expected.end(), 2, row);
  std::vector<int64_t> actual(expected.size());
  top_k(kFloat, in.data(), view, expected.size() / view.inner, true, actual.data());
  CHECK((actual == expected));
}

}  // namespace onnxlens::kernels
