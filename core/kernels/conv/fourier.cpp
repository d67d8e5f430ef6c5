#include "kernels/conv/fourier.h"

#include <cmath>
#include <numbers>

#include "kernels/gemm/gemm.h"
#include "kernels/simd/floats.h"

namespace onnxlens::kernels::conv::fourier {

void Transform::apply(const float* const* vectors, size_t width, float* room, size_t count, float* out, size_t stride,
                      const gemm::Epilogue& epilogue) const {
  const size_t panel_floats = terms * gemm::kPanelWidth;
  for (size_t term = 0; term < terms; ++term) {
    float* to = room + term * gemm::kPanelWidth;
#pragma clang loop unroll(disable)
    for (const float *from = vectors[term], *end = from + width; from < end;
         from += gemm::kPanelWidth, to += panel_floats)
      Floats<2>::load(from).store(to);
  }
  gemm::multiply_serially({count, width, terms, weights, terms, room, out, stride, epilogue});
}

// Over the three phases p, cos(a + 2p) cos(b + p) cos(c + p) adds up to 3/4 cos(a - b - c). With a, b and c as the
// angles of an input, a tap and an output, the mean of that over all frequencies is 1 where input = output + tap, and
// else 0.
Transforms::Transforms(size_t outputs, size_t taps, Scratch& scratch) {
  const size_t inputs = outputs + taps - 1, points = point_count(inputs), turn = 3 * inputs;
  float cosines[3 * kMostInputs];
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < turn; ++i)
    cosines[i] =
        static_cast<float>(std::cos(2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(turn)));
  auto* const of_inputs = scratch.take<float>(points * (inputs + taps + outputs));
  float *const of_taps = of_inputs + points * inputs, *const of_points = of_taps + points * taps;
  for (size_t point = 0; point < points; ++point) {
    const size_t frequency = (point + 2) / 3;
    const bool is_real = frequency == 0 || 2 * frequency == inputs;
    const size_t phase = is_real ? 0 : point % 3 * inputs;
    const float share = (is_real ? 1 : 8.F / 3) / static_cast<float>(inputs);
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < inputs; ++i) {
      const size_t angle = 3 * frequency * i + phase;
      of_inputs[point * inputs + i] = cosines[(angle + phase) % turn];
      if (i < taps) of_taps[point * taps + i] = cosines[angle % turn];
      if (i < outputs) of_points[i * points + point] = share * cosines[angle % turn];
    }
  }
  input = {of_inputs, inputs};
  filter = {of_taps, taps};
  output = {of_points, points};
}

}  // namespace onnxlens::kernels::conv::fourier
