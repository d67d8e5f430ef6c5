#include "base/name_index.h"

#include <algorithm>
#include <unordered_map>

#include "base/format.h"

namespace onnxlens {

struct NameIndex::Table : std::unordered_map<std::string, size_t> {};

NameIndex::NameIndex() : table_(std::make_unique<Table>()) {}
NameIndex::~NameIndex() = default;

size_t NameIndex::number(const std::string& name) {
  if (const std::optional<size_t> known = find(name)) return *known;
  names_.push_back(name);
  table_->emplace(name, size() - 1);
  return size() - 1;
}

bool NameIndex::add(const std::string& name) {
  const size_t before = size();
  return number(name) == before;
}

std::string NameIndex::add_unique(const std::string& name, char separator) {
  if (add(name)) return name;
  last_suffix_.resize(size());
  const size_t taken = number(name);
  while (!add(name + separator + std::to_string(++last_suffix_[taken]))) {
  }
  return names_.back();
}

std::optional<size_t> NameIndex::find(const std::string& name) const {
  const auto found = table_->find(name);
  return found == table_->end() ? std::nullopt : std::optional(found->second);
}

std::string list_names(const std::vector<std::string>& names, size_t most) {
  if (names.empty()) return "none";
  std::vector<std::string> quoted;
  for (size_t i = 0; i < std::min(names.size(), most); ++i) quoted.push_back(quote(names[i]));
  return names.size() > most ? format("{} and {} more", join(quoted), names.size() - most) : join(quoted);
}

}  // namespace onnxlens
