#pragma once

#include <array>
#include <cstring>
#include <string>

#include "base/byte_source.h"

namespace onnxlens::onnx {

/// Reads the FlatBuffers format from a file of which little is wanted. Positions are offsets in the file, and 0 stands
/// for what is absent. Every read is checked, and one outside the file is rejected.
class FlatBuffer {
 public:
  /// A string or a vector.
  struct Items {
    int64_t first = 0;
    int64_t count = 0;
  };

  explicit FlatBuffer(const ByteSource& source);

  /// Where a table keeps the field that comes at place `slot` in its schema.
  int64_t field(int64_t table, int slot);
  /// What the offset at this position refers to.
  int64_t follow(int64_t position);
  /// The string or vector that the offset at this position refers to.
  Items items(int64_t position, int item_size);
  std::string text(int64_t position);
  std::string bytes(int64_t position, int64_t length);

  /// The zero that is every field's default for position 0.
  template <class T>
  T scalar(int64_t position) {
    T value = 0;
    if (position != 0) std::memcpy(&value, bytes(position, sizeof value).data(), sizeof value);
    return value;
  }

  int64_t root();

 private:
  struct Page {
    int64_t begin = -1;
    std::string bytes;
  };

  void check_range(int64_t position, int64_t length) const;

  const ByteSource* source_;
  /// Tables share strings, so a small file could otherwise stand for any amount of data.
  int64_t bytes_allowed_;
  /// A read from the host costs far more than one from memory.
  std::array<Page, 64> pages_;
};

}  // namespace onnxlens::onnx
