#include "ops/image/sampler.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/work.h"

namespace onnxlens {
namespace {

constexpr size_t kMostPending = size_t{1} << 13;
constexpr size_t kMostTerms = size_t{1} << 24;

}  // namespace

Sampler::Sampler(const Evaluation& c, bool takes_largest, size_t groups)
    : image_(&c.input(0)), to_(c.output().bytes()), groups_(groups), axes_(image_->rank() - 2) {
  blends_.takes_largest = takes_largest;
}

void Sampler::spend_on(double pixels) const {
  spend_work(pixels * (4 * kScalarStep + kByteStep * static_cast<double>(image_->dims().back())));
}

void Sampler::spend_on(size_t positions, Interpolation mode) const {
  constexpr std::array kAlongAxis = {1.0, 2.0, 4.0};
  spend_on(static_cast<double>(positions) * std::pow(kAlongAxis[static_cast<size_t>(mode)], axes_.size()));
}

void Sampler::add_shared(size_t axis, int64_t pixel, double weight) {
  std::vector<kernels::image::WeightedRow>& pixels = axes_[axis];
  for (size_t back = 1; back <= std::min<size_t>(pixels.size(), 2); ++back) {
    kernels::image::WeightedRow& earlier = pixels[pixels.size() - back];
    if (earlier.index != pixel) continue;
    earlier.weight += weight;
    return;
  }
  add(axis, pixel, weight);
}

void Sampler::add_around(size_t axis, double position, Interpolation mode, FunctionRef<int64_t(int64_t)> fold) {
  if (std::isnan(position)) return add(axis, 0, position);
  position = std::clamp(position, -0x1p40, 0x1p40);
  const int64_t radius = mode == Interpolation::Cubic ? 2 : 1;
  const auto below = static_cast<int64_t>(std::floor(position));
  for (int64_t pixel = below + 1 - radius; pixel <= below + radius; ++pixel) {
    const double weight = filter_weight(mode, static_cast<double>(pixel) - position, -0.75);
    if (weight != 0) add(axis, fold(pixel), weight);
  }
}

void Sampler::emit(int64_t batch, double weight, size_t group) {
  if (batch < 0 || batch >= image_->dims()[0])
    reject("batch index {} is out of range for a batch of {}", batch, image_->dims()[0]);
  cross(0, static_cast<size_t>(batch), weight, group);
  blends_.end_row();
  for (auto& pixels : axes_) pixels.clear();
  if (blends_.terms.size() + blends_.ends.size() >= kMostPending) flush();
}

void Sampler::flush() {
  const auto width = static_cast<int64_t>(static_cast<size_t>(image_->dims().back()) / groups_);
  kernels::image::resample(image_->type(), image_->bytes(), to_,
                           {{static_cast<int64_t>(image_->size()) / width, width}, 0}, blends_);
  to_ += blends_.ends.size() * static_cast<size_t>(width) * element_size(image_->type());
  blends_.terms.clear();
  blends_.ends.clear();
}

void Sampler::cross(size_t axis, size_t index, double weight, size_t group) {
  const size_t first = index * static_cast<size_t>(size(axis));
  const std::vector<kernels::image::WeightedRow>& pixels = axes_[axis];
  if (axis + 1 < axes_.size()) {
    for (const kernels::image::WeightedRow& pixel : pixels)
      cross(axis + 1, first + pixel.index, weight * pixel.weight, group);
    return;
  }
  if (blends_.terms.size() + pixels.size() > kMostTerms)
    fail(ErrorCode::Limit, "one output would blend more than {} pixels", kMostTerms);
  for (const kernels::image::WeightedRow& pixel : pixels)
    blends_.terms.push_back({static_cast<uint32_t>((first + pixel.index) * groups_ + group), weight * pixel.weight});
}

}  // namespace onnxlens
