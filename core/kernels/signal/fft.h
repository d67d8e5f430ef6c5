#pragma once

#include <cstddef>
#include <memory>

#include "tensor/tensor.h"

namespace onnxlens::kernels::signal {

/// The real and the imaginary part.
using Complex = double __attribute__((vector_size(16)));

inline Complex conjugate(Complex z) { return z * Complex{1, -1}; }

/// The forward discrete Fourier transform of one length, which may be any, in O(n log n).
class Fft {
 public:
  /// With `is_real`, the imaginary parts that `transform` is given must be zero; an even length then costs half.
  explicit Fft(size_t length, bool is_real = false);

  /// How many values `transform` needs in `work`.
  size_t work_size() const;
  void transform(Complex* values, Complex* work) const;

 private:
  enum class Method : uint8_t { Radices, Halved, Chirp };

  void by_radices(Complex* values, Complex* work) const;
  void by_halving(Complex* values, Complex* work) const;
  void by_chirp(Complex* values, Complex* work) const;

  size_t length_;
  Method method_ = Method::Radices;
  /// Powers of the root of unity, or the chirp.
  Tensor turns_;
  /// The transformed chirp.
  Tensor filter_;
  std::unique_ptr<Fft> inner_;
};

}  // namespace onnxlens::kernels::signal
