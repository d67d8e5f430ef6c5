#pragma once

#include <cstddef>
#include <cstdint>

#include "base/scratch.h"
#include "kernels/conv/fourier.h"
#include "kernels/gemm/epilogue.h"

// The forms in which a convolution along a line becomes a few products, one at each of some points.
namespace onnxlens::kernels::conv {

/// Winograd's algorithm with six or eight points, or a Fourier transform.
enum class LinePoints : uint8_t { Six, Eight, Fourier };

/// F(outputs, taps).
struct LineForm {
  /// A longer filter is taken in parts.
  static constexpr int32_t kMostTaps = 24;
  static constexpr size_t kMostInputs = fourier::kMostInputs;

  size_t inputs() const { return outputs + taps - 1; }
  size_t points() const { return kind == LinePoints::Fourier ? fourier::point_count(inputs()) : inputs(); }
  /// The input channels must be a multiple of this.
  size_t channel_multiple() const { return kind == LinePoints::Six ? 4 : 8; }
  /// What its transforms need as `room`, for vectors of at most `width` floats.
  size_t room_floats(size_t width) const { return kind == LinePoints::Fourier ? points() * width : 0; }

  /// Transforming the filter costs as much as some tiles, and an input or an output as much as some channels.
  struct Costs {
    double filter, input, output;
  };
  Costs transform_costs() const {
    if (kind == LinePoints::Fourier) return {12.0 + taps, 2.1 * (outputs + taps - 1), 2.1 * outputs};
    return kind == LinePoints::Eight ? Costs{12, 10, 16} : Costs{8, 8, 16};
  }

  int32_t outputs;
  int32_t taps;
  LinePoints kind;
};

/// Where the outputs of a tile go.
struct LinePixels {
  float* first;
  size_t stride;
  size_t count;
  size_t channels;
  gemm::Epilogue epilogue;
};

/// The three transforms of one form. A vector's values at the points lie `stride` apart.
class LineTransforms {
 public:
  virtual const char* algorithm() const = 0;
  /// `taps` has `kMostTaps` vectors of `width` floats. Those past the filter's end are zeros.
  virtual void filter(const float* const* taps, size_t width, float* room, float* out, size_t stride) const = 0;
  virtual void input(const float* const* pixels, size_t channels, float* room, float* out, size_t stride) const = 0;
  /// The sums fill whole panels, and may be overwritten.
  virtual void output(float* sums, size_t stride, float* room, const LinePixels& pixels) const = 0;

 protected:
  ~LineTransforms() = default;
};

/// The result lives in `scratch`.
const LineTransforms* make_line_transforms(LineForm form, Scratch& scratch);

}  // namespace onnxlens::kernels::conv
