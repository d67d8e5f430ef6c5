#include "onnx/flat_buffer.h"

#include <algorithm>

#include "base/error.h"

namespace onnxlens::onnx {
namespace {

constexpr int64_t kPageBytes = 4096;
constexpr int64_t kReadsOfEachByte = 64;
constexpr int64_t kMostBytesReadAgain = 1 << 28;

}  // namespace

FlatBuffer::FlatBuffer(const ByteSource& source)
    : source_(&source),
      bytes_allowed_(std::min(kReadsOfEachByte * source.size(), source.size() + kMostBytesReadAgain)) {}

void FlatBuffer::check_range(int64_t position, int64_t length) const {
  if (position >= 0 && length <= source_->size() - position) return;
  reject("it refers to data outside its {} bytes, so it is cut off (truncated) or damaged; download it again",
         source_->size());
}

std::string FlatBuffer::bytes(int64_t position, int64_t length) {
  check_range(position, length);
  bytes_allowed_ -= length;
  if (bytes_allowed_ < 0) reject("it is damaged: its parts refer to each other over and over");
  std::string found;
  for (const int64_t end = position + length; position < end;) {
    const int64_t begin = position / kPageBytes * kPageBytes;
    Page& page = pages_[static_cast<size_t>(begin / kPageBytes) % pages_.size()];
    if (page.begin != begin) {
      page.bytes.resize(static_cast<size_t>(std::min(kPageBytes, source_->size() - begin)));
      source_->read(begin, std::as_writable_bytes(std::span(page.bytes)));
      page.begin = begin;
    }
    found.append(page.bytes, static_cast<size_t>(position - begin), static_cast<size_t>(end - position));
    position = begin + kPageBytes;
  }
  return found;
}

int64_t FlatBuffer::root() {
  uint32_t offset = 0;
  std::memcpy(&offset, bytes(0, sizeof offset).data(), sizeof offset);
  return offset;
}

// A table starts with the distance back to its list of 16-bit numbers: the list's own size, the table's, and then each
// field's place in the table.
int64_t FlatBuffer::field(int64_t table, int slot) {
  const int64_t list = table - scalar<int32_t>(table);
  const int entry = 2 * (slot + 2);
  const int place = entry < scalar<uint16_t>(list) ? scalar<uint16_t>(list + entry) : 0;
  return place == 0 ? 0 : table + place;
}

int64_t FlatBuffer::follow(int64_t position) { return position + scalar<uint32_t>(position); }

FlatBuffer::Items FlatBuffer::items(int64_t position, int item_size) {
  const int64_t start = follow(position);
  const Items found{.first = start + 4, .count = scalar<uint32_t>(start)};
  check_range(found.first, found.count * item_size);
  return found;
}

std::string FlatBuffer::text(int64_t position) {
  const Items characters = items(position, 1);
  return bytes(characters.first, characters.count);
}

}  // namespace onnxlens::onnx
