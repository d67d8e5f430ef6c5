#pragma once

#include "ops/nn/window.h"
#include "tensor/pooling.h"

namespace onnxlens {

/// Of channels-last data. Without a kernel, the window is the whole image. A maximum's second result is its index in
/// the channels-first data, whose spatial axes count from the last or, with `column_major`, from the first.
class Pool final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Pool;

  Pool(Pooling pooling, WindowOptions window, bool column_major);
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override;

  const Pooling pooling;
  const WindowOptions window;
  const bool column_major;

 private:
  Dims kernel_for(const Dims& input) const;
};

OpPtr pool_op(Pooling pooling, WindowOptions window = {}, bool column_major = false);

/// (values, indices, shape?), all channels-first.
OpPtr max_unpool_op(WindowOptions window);

}  // namespace onnxlens
