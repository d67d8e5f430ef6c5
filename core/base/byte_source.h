#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace onnxlens {

/// A file, or bytes that the host holds. Weights are read from it piece by piece, so it is never copied whole.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  virtual int64_t size() const = 0;
  /// Fills `destination`, which the caller has checked lies within the size, or fails with `io`.
  virtual void read(int64_t offset, std::span<std::byte> destination) const = 0;
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string bytes) : bytes_(std::move(bytes)) {}
  int64_t size() const override { return static_cast<int64_t>(bytes_.size()); }
  void read(int64_t offset, std::span<std::byte> destination) const override {
    bytes_.copy(reinterpret_cast<char*>(destination.data()), destination.size(), static_cast<size_t>(offset));
  }

 private:
  std::string bytes_;
};

}  // namespace onnxlens
