#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace onnxlens {

/// Numbers strings in the order they are first added. With a vector beside it, it serves as every map from names, so
/// the wasm holds the code of one hash table.
class NameIndex {
 public:
  NameIndex();
  ~NameIndex();
  NameIndex(const NameIndex&) = delete;
  NameIndex& operator=(const NameIndex&) = delete;

  /// The name's number, which is the size before the call if it is new.
  size_t number(const std::string& name);
  /// Returns whether it is new.
  bool add(const std::string& name);
  /// Adds `name` if it is new, or else the first of `name` + `separator` + 1, 2, ... that is, and returns it.
  std::string add_unique(const std::string& name, char separator);
  std::optional<size_t> find(const std::string& name) const;
  bool contains(const std::string& name) const { return find(name).has_value(); }

  size_t size() const { return names_.size(); }
  const std::vector<std::string>& names() const { return names_; }

 private:
  struct Table;
  std::unique_ptr<Table> table_;
  std::vector<std::string> names_;
  std::vector<size_t> last_suffix_;
};

/// `"a", "b" and 3 more`, for messages.
std::string list_names(const std::vector<std::string>& names, size_t most = 20);

}  // namespace onnxlens
