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

}  // namespace

void ValueWindow::on_value(const Value& value, const Datum& datum, size_t depth) {
  // A name of the main graph hides the same name in a region.
  if (is_full_ || value.name.empty() || (depth > 0 && module_->find(value.name))) return;
  const size_t index = names_.number(value.name);
  occurrences_.resize(names_.size());
  Occurrences& seen = occurrences_[index];
  const bool is_first = !is_open_ && value.name == first_name_ && seen.count == first_iteration_;
  if (is_first || is_open_) {
    bytes_ += bytes_held(datum);
    is_full_ = bytes_ > kBudget || !looks_ahead_;
    is_satisfied = is_full_ && !first_name_.empty();
    if (is_full_ && !is_first) return;
    seen.kept.push_back(datum.detached());
    is_open_ = true;
  }
  ++seen.count;
}

const Datum* ValueWindow::find(const std::string& name, size_t iteration) const {
  const std::optional<size_t> index = names_.find(name);
  if (!index) return nullptr;
  const auto& [count, kept] = occurrences_[*index];
  const size_t begin = count - kept.size();
  return iteration >= begin && iteration < count ? &kept[iteration - begin] : nullptr;
}

NamedDatum ValueWindow::first() const {
  if (const Datum* datum = find(first_name_, first_iteration_)) return {first_name_, *datum};
  const std::optional<size_t> index = names_.find(first_name_);
  if (!index) fail(ErrorCode::InvalidInput, "{q} is in a subgraph that did not run for these inputs", first_name_);
  fail(ErrorCode::InvalidInput, "{q} has no iteration {}: the last is {}", first_name_, first_iteration_,
       occurrences_[*index].count - 1);
}

}  // namespace onnxlens
