#pragma once

#include "ir/op.h"

// A signal's last axis has size 1 if it is real and 2 if it is complex. All of these compute in float64.
namespace onnxlens {

/// (signal, axis, length?). One-sided, the forward transform gives half the spectrum and the inverse takes half.
OpPtr dft_op(bool inverse, bool one_sided);
/// (signal [batch, samples, 1 or 2], frame step, window?, frame length?).
OpPtr stft_op(bool one_sided);
/// (mel bins, DFT length, sample rate, lowest hertz, highest hertz) to [DFT length / 2 + 1, mel bins] of a float
/// `type`.
OpPtr mel_weight_matrix_op(ElementType type);

}  // namespace onnxlens
