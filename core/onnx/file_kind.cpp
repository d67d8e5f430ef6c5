#include "onnx/file_kind.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/format.h"

namespace onnxlens::onnx {
namespace {

using namespace std::string_view_literals;

struct Magic {
  size_t offset;
  std::string_view bytes;
  const char* meaning;
};

constexpr const char* kPickle = "a Python pickle, such as a PyTorch checkpoint; export the model to ONNX first";

constexpr std::array kMagics = std::to_array<Magic>({
    {4, "ORTM", "a damaged .ort file"},
    {4, "TFL3", "a TensorFlow Lite model; convert it to ONNX first"},
    {0, "GGUF", "a GGUF model; use an ONNX export instead"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model; convert it to ONNX first"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "PK\x03\x04", "a zip archive; unpack it first"},
    {0, "\x1f\x8b", "a gzip archive; unpack it first"},
    {0, "BZh", "a bzip2 archive; unpack it first"},
    {0, "\xfd\x37zXZ", "an xz archive; unpack it first"},
    {0, "\x28\xb5\x2f\xfd", "a Zstandard archive; unpack it first"},
    {0, "7z\xbc\xaf", "a 7-Zip archive; unpack it first"},
    {0, "Rar!", "a RAR archive; unpack it first"},
    {257, "ustar", "a tar archive; unpack it first"},
    {0, "\x80\x02", kPickle},
    {0, "\x80\x03", kPickle},
    {0, "\x80\x04", kPickle},
    {0, "\x80\x05", kPickle},
    {5, "\0\0\0{"sv, "a safetensors file, which holds weights but no graph; export the model to ONNX first"},
    {0, "\x89PNG", "a PNG image"},
    {0, "\xff\xd8\xff", "a JPEG image"},
});

const char* kind_of_text(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (text.starts_with("version https://git-lfs")) return "a Git LFS pointer; fetch the real file with `git lfs pull`";
  if (text.starts_with("<?xml")) return "an XML document, such as a server's error page";
  if (text.starts_with('<'))
    return "an HTML page, such as a server's error or sign-in page; use a link to the raw file";
  if (text.starts_with('{') || text.starts_with('[')) return "JSON text";
  const auto is_text = [](char c) {
    return static_cast<unsigned char>(c) >= ' ' || c == '\n' || c == '\r' || c == '\t';
  };
  return std::ranges::all_of(text, is_text) ? "plain text" : nullptr;
}

}  // namespace

std::string explain_unreadable(const ByteSource& source, bool ends_early) {
  if (source.size() == 0) return "the file is empty";
  std::string head(static_cast<size_t>(std::min<int64_t>(source.size(), 512)), '\0');
  source.read(0, std::as_writable_bytes(std::span(head)));

  if (head.starts_with("PK") && head.find("data.pkl") != std::string::npos) {
    return "it is a PyTorch checkpoint (a zip archive); export the model to ONNX first";
  }
  for (const Magic& magic : kMagics) {
    if (head.size() > magic.offset && std::string_view(head).substr(magic.offset).starts_with(magic.bytes)) {
      return format("it is {}", magic.meaning);
    }
  }
  if (const char* kind = kind_of_text(head)) return format("it is {}", kind);
  // Every writer starts with field 1, the IR version.
  if (head[0] != '\x08') return "it is some other kind of file, or is damaged";
  if (ends_early) return format("the file is cut off (truncated) after {} bytes; download it again", source.size());
  return "its protobuf data is damaged or cut off, or holds no graph";
}

}  // namespace onnxlens::onnx
