#include "ops/nn/rotary.h"

#include "kernels/movement/strided.h"
#include "kernels/sequence/rotary.h"

namespace onnxlens {
namespace {

class Rotary final : public Op {
 public:
  explicit Rotary(RotaryOptions options) : Op("RotaryEmbedding", kWidensFloats), options_(options) {}

  void infer(Inference& c) const override {
    for (size_t operand = 0; operand < 3; ++operand) {
      c.expect_float(operand);
      c.expect_rank(operand, 1, SIZE_MAX);
    }
    const ElementType element = c.common_element_of_all();
    if (!c.ranks_known()) return c.set(0, element);
    Dims dims = c.dims(0);
    const int64_t length = dims.back();
    const int64_t width = rotated_width(length, c.dims(1).back());
    if (is_known(width) && (width % 2 != 0 || (is_known(length) && width > length))) {
      reject("cannot rotate {} elements of a head of size {} in pairs", width, length);
    }
    for (size_t table = 1; table < 3; ++table) {
      Dims sizes = c.dims(table);
      const int64_t columns = options_.per_element ? width : width / 2;
      if (is_known(width) && conflict(sizes.back(), columns)) {
        reject("a table has {} columns, but rotating {} elements takes {}", sizes.back(), width, columns);
      }
      sizes.back() = 1;
      dims = broadcast_dims(dims, sizes);
    }
    c.set(0, element, dims);
  }

  void eval(Evaluation& c) const override {
    Tensor& out = c.output();
    const int64_t length = out.dims().back();
    const kernels::sequence::Rotation rotation{static_cast<size_t>(length),
                                               static_cast<size_t>(rotated_width(length, c.input(1).dims().back()) / 2),
                                               options_.interleaved, options_.per_element};
    Dims strides[4];
    for (size_t i = 0; i < 4; ++i) {
      strides[i] = kernels::movement::broadcast_strides((i < 3 ? c.input(i) : out).dims(), out.rank());
      strides[i].pop_back();
    }
    const kernels::movement::StridedLoop loop(out.dims().slice(0, out.rank() - 1),
                                              {strides, strides + 1, strides + 2, strides + 3});
    const Tensor& data = c.input(0);
    const Tensor& cos = c.input(1);
    const Tensor& sin = c.input(2);
    loop.for_each_row(kGrainElements / rotation.length + 1,
                      [&](const kernels::movement::StridedLoop::Offsets& first, size_t count) {
                        for (kernels::movement::StridedLoop::Offsets at = first; count > 0; --count) {
                          const auto rotate = [&]<class T>(T* result) {
                            kernels::sequence::rotate_row(rotation, data.data<T>() + at[0], cos.data<T>() + at[1],
                                                          sin.data<T>() + at[2], result + at[3]);
                          };
                          out.type() == ElementType::Float64 ? rotate(out.data<double>()) : rotate(out.data<float>());
                          for (size_t i = 0; i < at.size(); ++i) at[i] += loop.step(i);
                        }
                      });
  }

  void describe(Attributes& attributes) const override {
    if (options_.width > 0) attributes.add("width", options_.width);
    attributes.flag("interleaved", options_.interleaved);
  }

 private:
  static constexpr size_t kGrainElements = 16384;

  int64_t rotated_width(int64_t length, int64_t columns) const {
    if (options_.width == RotaryOptions::kAsTables) return multiply_dims(columns, options_.per_element ? 1 : 2);
    return options_.width == RotaryOptions::kWholeRow ? length : options_.width;
  }

  RotaryOptions options_;
};

}  // namespace

OpPtr rotary_op(RotaryOptions options) { return make_op<Rotary>(options); }

}  // namespace onnxlens
