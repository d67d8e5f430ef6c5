#include "runtime/value_window.h"

namespace onnxlens {
namespace {

constexpr int64_t kBudget = int64_t{32} << 20;

int64_t bytes_held(const Datum& datum) {
  int64_t bytes = sizeof(Datum) + kAlignment;
  if (datum.kind() == DatumKind::Tensor) bytes += static_cast<int64_t>(datum.tensor().byte_size());
  if (datum.kind() == DatumKind::Map) bytes += bytes_held(datum.keys()) + bytes_held(datum.values());
  if (datum.kind() == DatumKind::Sequence) {
    for (const Datum& item : datum.items()) bytes += bytes_held(item);
  }
  return bytes;
}

std::string key_of(const Value& value) { return format("{} {}", number_of(value.subgraph), value.name); }

}  // namespace

void ValueWindow::on_value(const Value& value, const Datum& datum, size_t /*depth*/) {
  if (is_full_ || value.name.empty()) return;
  const size_t index = keys_.number(key_of(value));
  occurrences_.resize(keys_.size());
  Occurrences& seen = occurrences_[index];
  const bool is_first =
      !is_open_ && value.name == first_->name && value.subgraph == first_->subgraph && seen.count == first_iteration_;
  if (is_first || is_open_) {
    bytes_ += bytes_held(datum);
    is_full_ = bytes_ > kBudget || !looks_ahead_;
    is_satisfied = is_full_ && first_;
    if (is_full_ && !is_first) return;
    seen.kept.push_back(datum.detached());
    is_open_ = true;
  }
  ++seen.count;
}

const Datum* ValueWindow::find(const Value& value, size_t iteration) const {
  const std::optional<size_t> index = keys_.find(key_of(value));
  if (!index) return nullptr;
  const auto& [count, kept] = occurrences_[*index];
  const size_t begin = count - kept.size();
  return iteration >= begin && iteration < count ? &kept[iteration - begin] : nullptr;
}

NamedDatum ValueWindow::first() const {
  if (const Datum* datum = find(*first_, first_iteration_)) return {first_->name, *datum};
  const std::optional<size_t> index = keys_.find(key_of(*first_));
  if (!index) fail(ErrorCode::InvalidInput, "{q} is in a subgraph that did not run for these inputs", first_->name);
  fail(ErrorCode::InvalidInput, "{q} has no iteration {}: the last is {}", first_->name, first_iteration_,
       occurrences_[*index].count - 1);
}

}  // namespace onnxlens
