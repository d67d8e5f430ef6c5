#include "kernels/int8/quantize.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/int8/vectors.h"

namespace onnxlens::kernels::int8 {
namespace {

constexpr size_t kGrain = 16384;
/// Short enough that an engine soon swaps in its optimised code.
constexpr size_t kRun = 4096;

void for_each_run(size_t count, FunctionRef<void(size_t begin, size_t length, size_t thread)> work) {
  parallel_ranges(count, kGrain, [&](size_t begin, size_t end, size_t thread) {
    for (size_t at = begin; at < end; at += kRun) work(at, std::min(kRun, end - at), thread);
  });
}

void widen_range(const float* values, size_t count, FloatRange& range) {
  v128_t lowest[4], highest[4];
  for (int i = 0; i < 4; ++i) lowest[i] = highest[i] = wasm_f32x4_splat(0);
  for (; count >= kVectorBytes; count -= kVectorBytes, values += kVectorBytes) {
    pin(values);
    for (int i = 0; i < 4; ++i) {
      const v128_t x = wasm_v128_load(values + 4 * i);
      lowest[i] = wasm_f32x4_pmin(lowest[i], x);
      highest[i] = wasm_f32x4_pmax(highest[i], x);
    }
  }
  float ends[8];
  wasm_v128_store(ends, wasm_f32x4_pmin(wasm_f32x4_pmin(lowest[0], lowest[1]), wasm_f32x4_pmin(lowest[2], lowest[3])));
  wasm_v128_store(ends + 4,
                  wasm_f32x4_pmax(wasm_f32x4_pmax(highest[0], highest[1]), wasm_f32x4_pmax(highest[2], highest[3])));
  const auto include = [&](float x) { range = {std::min(range.lowest, x), std::max(range.highest, x)}; };
  for (const float end : ends) include(end);
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = 0; i < count; ++i) include(values[i]);
}

void quantize_run(const float* values, size_t count, float scale, const CodeRange& range, uint8_t* codes) {
  const CodeRounder round(range);
  const v128_t divisor = wasm_f32x4_splat(scale);
  const auto convert = [&](const float* from) {
    const auto part = [&](int i) { return wasm_f32x4_div(wasm_v128_load(from + 4 * i), divisor); };
    return round(part(0), part(1), part(2), part(3));
  };
  for (; count >= kVectorBytes; count -= kVectorBytes, values += kVectorBytes, codes += kVectorBytes) {
    pin(values);
    wasm_v128_store(codes, convert(values));
  }
  if (count == 0) return;
  float tail[kVectorBytes] = {};
  std::copy_n(values, count, tail);
  wasm_v128_store(tail, convert(tail));
  std::memcpy(codes, tail, count);
}

/// `count` is a multiple of the vector size.
template <bool kAdds>
void combine_vectors(const QuantizedOperand& a, const QuantizedOperand& b, size_t count, float scale,
                     const CodeRange& range, uint8_t* results) {
  const CodeWidener widen_a(a.origin), widen_b(b.origin);
  const CodeRounder round(range);
  const v128_t a_scale = wasm_f32x4_splat(a.scale), b_scale = wasm_f32x4_splat(b.scale);
  const v128_t divisor = wasm_f32x4_splat(scale);
  const uint8_t *a_codes = a.codes, *b_codes = b.codes;
  for (size_t at = 0; at < count; at += kVectorBytes) {
    v128_t x[4], y[4];
    widen_a(wasm_v128_load(a_codes + at), x);
    widen_b(wasm_v128_load(b_codes + at), y);
    for (int i = 0; i < 4; ++i) {
      const v128_t left = wasm_f32x4_mul(x[i], a_scale), right = wasm_f32x4_mul(y[i], b_scale);
      x[i] = wasm_f32x4_div(kAdds ? wasm_f32x4_add(left, right) : wasm_f32x4_mul(left, right), divisor);
    }
    wasm_v128_store(results + at, round(x[0], x[1], x[2], x[3]));
  }
}

}  // namespace

FloatRange range_with_zero(const float* values, size_t count) {
  Scratch scratch;
  const size_t threads = thread_count();
  auto* ranges = scratch.take<FloatRange>(threads);
  std::fill_n(ranges, threads, FloatRange{});
  for_each_run(count,
               [&](size_t at, size_t length, size_t thread) { widen_range(values + at, length, ranges[thread]); });
  FloatRange whole;
  for (size_t thread = 0; thread < threads; ++thread) {
    whole = {std::min(whole.lowest, ranges[thread].lowest), std::max(whole.highest, ranges[thread].highest)};
  }
  return whole;
}

void quantize(const float* values, size_t count, float scale, const CodeRange& range, uint8_t* codes) {
  for_each_run(count,
               [&](size_t at, size_t length, size_t) { quantize_run(values + at, length, scale, range, codes + at); });
}

void dequantize_run(const uint8_t* codes, size_t count, float scale, const CodeOrigin& origin, float* values) {
  const CodeWidener widen(origin);
  const v128_t factor = wasm_f32x4_splat(scale);
  for (; count >= kVectorBytes; count -= kVectorBytes, codes += kVectorBytes, values += kVectorBytes) {
    pin(values);
    v128_t x[4];
    widen(wasm_v128_load(codes), x);
    for (int i = 0; i < 4; ++i) wasm_v128_store(values + 4 * i, wasm_f32x4_mul(x[i], factor));
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = 0; i < count; ++i) {
    values[i] = static_cast<float>((codes[i] ^ origin.sign_flip()) - origin.unsigned_zero_point()) * scale;
  }
}

void dequantize(const uint8_t* codes, size_t count, float scale, const CodeOrigin& origin, float* values) {
  for_each_run(
      count, [&](size_t at, size_t length, size_t) { dequantize_run(codes + at, length, scale, origin, values + at); });
}

void look_up(const uint8_t* codes, size_t count, const uint8_t* table, uint8_t* results) {
  // Sixteen swizzles a vector are no faster than this.
  for_each_run(count, [=](size_t begin, size_t length, size_t) {
    const uint8_t *from = codes + begin, *entries = table;
    uint8_t* to = results + begin;
#pragma clang loop vectorize(disable) unroll_count(4)
    for (size_t i = 0; i < length; ++i) to[i] = entries[from[i]];
  });
}

void quantized_binary(BinaryFunction function, const QuantizedOperand& a, size_t count, const QuantizedOperand& b,
                      size_t period, float scale, const CodeRange& range, uint8_t* results) {
  const auto combine = function == BinaryFunction::Add ? combine_vectors<true> : combine_vectors<false>;
  Scratch scratch;
  const uint8_t* repeating = b.codes;
  if (period < kRun && period < count) {
    // Written out, so that a run can start anywhere in a period and not meet an end.
    auto* repeated = scratch.take<uint8_t>(kRun + 2 * period);
    for (size_t at = 0; at < std::min(kRun, count) + period; at += period) copy_short(b.codes, period, repeated + at);
    repeating = repeated;
  }
  for_each_run(count, [&](size_t at, size_t remaining, size_t) {
    while (remaining > 0) {
      const size_t length = repeating == b.codes ? std::min(remaining, period - at % period) : remaining;
      const size_t whole = length - length % kVectorBytes;
      const uint8_t* right = repeating + at % period;
      combine({a.codes + at, a.scale, a.origin}, {right, b.scale, b.origin}, whole, scale, range, results + at);
      if (whole < length) {
        uint8_t x[kVectorBytes] = {}, y[kVectorBytes] = {};
        copy_short(a.codes + at + whole, length - whole, x);
        copy_short(right + whole, length - whole, y);
        combine({x, a.scale, a.origin}, {y, b.scale, b.origin}, kVectorBytes, scale, range, x);
        copy_short(x, length - whole, results + at + whole);
      }
      at += length;
      remaining -= length;
    }
  });
}

}  // namespace onnxlens::kernels::int8
