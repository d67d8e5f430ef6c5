#include "tensor/datum.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "tensor/growing_cache.h"

namespace onnxlens {

const char* to_text(DatumKind kind) {
  static constexpr std::array kNames = {"an empty optional", "a tensor", "a sequence", "a map"};
  return kNames[static_cast<size_t>(kind)];
}

Datum::Datum() = default;
Datum::Datum(Tensor tensor) : tensor_(std::move(tensor)), kind_(DatumKind::Tensor) {}
Datum::Datum(const Datum& other) = default;
Datum::Datum(Datum&& other) noexcept = default;
Datum& Datum::operator=(const Datum& other) = default;
Datum& Datum::operator=(Datum&& other) noexcept = default;
Datum::~Datum() = default;

Datum Datum::sequence(std::vector<Datum> items) {
  for (Datum& item : items) {
    if (item.kind_ == DatumKind::Tensor && !item.tensor_.owner()) item = item.retained();
  }
  Datum datum;
  datum.kind_ = DatumKind::Sequence;
  datum.count_ = items.size();
  datum.items_ = std::make_shared<std::vector<Datum>>(std::move(items));
  return datum;
}

Datum Datum::map(const Tensor& keys, const Datum& values) {
  const size_t count = values.kind_ == DatumKind::Sequence ? values.items().size() : values.tensor().size();
  if (keys.size() != count) reject("a map has {} keys but {} values", keys.size(), count);
  Datum datum = sequence({values});
  datum.kind_ = DatumKind::Map;
  datum.tensor_ = keys.retained();
  return datum;
}

void Datum::expect(DatumKind kind) const {
  if (kind_ != kind) reject("expected {} but got {}", kind, kind_);
}

const Tensor& Datum::outline() const {
  expect(DatumKind::Tensor);
  return tensor_;
}

const Tensor& Datum::tensor() const {
  if (cache_) {
    tensor_ = cache_->first_rows(tensor_.dims()[2]);
    cache_.reset();
  }
  return outline();
}

Tensor& Datum::tensor() {
  std::as_const(*this).tensor();
  return tensor_;
}

const Tensor& Datum::storage() const { return cache_ ? cache_->room : outline(); }

Datum Datum::grown(const Tensor& rows) const {
  Dims dims = outline().dims();
  const int64_t length = std::exchange(dims[2], dims[2] + rows.dims()[2]);
  Datum longer(Tensor(rows.type(), dims, nullptr));
  const bool fits = cache_ && cache_->can_grow(length, rows.dims()[2]);
  longer.cache_ = fits ? cache_ : std::make_shared<GrowingCache>(Datum(*this).tensor(), dims[2]);
  longer.cache_->append(rows);
  return longer;
}

std::span<const Datum> Datum::items() const {
  expect(DatumKind::Sequence);
  return {items_->data(), count_};
}

Datum Datum::appended(const Datum& item) const {
  const std::span<const Datum> present = items();
  Datum longer = *this;
  if (count_ != items_->size() || count_ == items_->capacity()) {
    longer.items_ = std::make_shared<std::vector<Datum>>();
    longer.items_->reserve(2 * count_ + 1);
    for (const Datum& kept : present) longer.items_->push_back(kept);
  }
  longer.items_->push_back(item.retained());
  ++longer.count_;
  return longer;
}

const Tensor& Datum::keys() const {
  expect(DatumKind::Map);
  return tensor_;
}

const Datum& Datum::values() const {
  expect(DatumKind::Map);
  return items_->front();
}

Datum Datum::retained() const {
  Datum copy = *this;
  if (kind_ == DatumKind::Tensor && !cache_) copy.tensor_ = tensor_.retained();
  return copy;
}

Datum Datum::detached() const {
  Datum copy = *this;
  if (!cache_) copy.tensor_ = tensor_.detached();
  if (items_) {
    std::vector<Datum> items(count_);
    for (size_t i = 0; i < count_; ++i) items[i] = (*items_)[i].detached();
    copy.items_ = sequence(std::move(items)).items_;
  }
  return copy;
}

}  // namespace onnxlens
