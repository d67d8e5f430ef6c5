#include "kernels/int8/epilogue.h"

#include "kernels/gemm/split_activation.h"

namespace onnxlens::kernels::int8 {
namespace {

v128_t scaled(v128_t sums, v128_t offset, v128_t scale) {
  return wasm_f32x4_mul(wasm_f32x4_convert_i32x4(wasm_i32x4_add(sums, offset)), scale);
}

}  // namespace

IntegerEpilogue IntegerEpilogue::from(size_t row, size_t column) const {
  const size_t element = row * stride + column;
  IntegerEpilogue moved = *this;
  moved.output = static_cast<std::byte*>(output) + element * (result == IntegerResult::Codes ? 1 : 4);
  moved.offset = offset.from(column);
  moved.column_scale = column_scale.from(column);
  moved.floats = floats.from(column, element);
  return moved;
}

StripEpilogue::StripEpilogue(const IntegerEpilogue& epilogue, size_t first_column, size_t columns)
    : epilogue_(epilogue.from(0, first_column)), columns_(columns) {
  spread_columns(epilogue.offset, first_column, columns, offset_);
  spread_columns(epilogue.column_scale, first_column, columns, scale_);
}

void StripEpilogue::store_sums(const int32_t* sums, size_t count, int32_t* out) const {
  const size_t stride = epilogue_.stride, columns = columns_, whole = columns / 4 * 4;
  for (; count > 0; --count, sums += kStripColumns, out += stride) {
#pragma clang loop unroll(disable)
    for (size_t at = 0; at < whole; at += 4)
      wasm_v128_store(out + at, wasm_i32x4_add(wasm_v128_load(sums + at), wasm_v128_load(offset_ + at)));
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t at = whole; at < columns; ++at) out[at] = static_cast<int32_t>(int64_t{sums[at]} + offset_[at]);
  }
}

void StripEpilogue::store_codes(const int32_t* sums, size_t count, uint8_t* codes) const {
  const CodeRounder round(epilogue_.range);
  const size_t stride = epilogue_.stride, columns = columns_;
  for (size_t column = 0; column < columns; column += kVectorBytes) {
    v128_t offset[4], scale[4];
    for (size_t i = 0; i < 4; ++i) {
      offset[i] = wasm_v128_load(offset_ + column + 4 * i);
      scale[i] = wasm_v128_load(scale_ + column + 4 * i);
    }
    const int32_t* from = sums + column;
#pragma clang loop unroll(disable)
    for (size_t row = 0; row < count; ++row, from += kStripColumns) {
      const auto part = [&](size_t i) { return scaled(wasm_v128_load(from + 4 * i), offset[i], scale[i]); };
      const v128_t rounded = round(part(0), part(1), part(2), part(3));
      uint8_t* to = codes + row * stride + column;
      if (column + kVectorBytes <= columns) {
        wasm_v128_store(to, rounded);
      } else {
        uint8_t tail[kVectorBytes];
        wasm_v128_store(tail, rounded);
        copy_short(tail, columns - column, to);
      }
    }
  }
}

void StripEpilogue::store_floats(int32_t* sums, size_t element, size_t count) const {
  const gemm::SplitActivation activation(epilogue_.floats.activation);
  const size_t stride = epilogue_.stride;
  float* const out = static_cast<float*>(epilogue_.output) + element;
  const auto to_floats = [&](v128_t x, size_t column, size_t offset) {
    const auto load = [&](auto* values) { return load_in_order(opaque(values + column) + offset); };
    return scaled(x, load(offset_), load(scale_));
  };
  const size_t stored = activation.store_groups(sums, kStripColumns, to_floats, epilogue_.floats.from(0, element), out,
                                                stride, count, columns_);
  if (stored < columns_) {
    // The last few columns become floats where they lie.
    for (int32_t* row = sums; row < sums + count * kStripColumns; row += kStripColumns) {
#pragma clang loop unroll(disable)
      for (size_t at = stored; at < columns_; at += 4)
        wasm_v128_store(row + at, to_floats(wasm_v128_load(row + at), at, 0));
    }
    activation.store_bounded(reinterpret_cast<float*>(sums + stored), kStripColumns,
                             epilogue_.floats.from(stored, element + stored), out + stored, stride, count,
                             columns_ - stored);
  }
  activation.finish_rows(out, stride, count, columns_);
}

void StripEpilogue::finish(int32_t* sums, size_t first_row, size_t count) const {
  const size_t stride = epilogue_.stride;
  if (epilogue_.result == IntegerResult::Codes) {
    return store_codes(sums, count, static_cast<uint8_t*>(epilogue_.output) + first_row * stride);
  }
  if (epilogue_.result == IntegerResult::Floats) return store_floats(sums, first_row * stride, count);
  store_sums(sums, count, static_cast<int32_t*>(epilogue_.output) + first_row * stride);
}

}  // namespace onnxlens::kernels::int8
