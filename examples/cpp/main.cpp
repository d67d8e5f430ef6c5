// example_cpp MODEL INPUT.pb...
// Runs a model on tensors in ONNX's own format, each of which holds the name of its input.
#include <cstdio>
#include <filesystem>

#include "base/error.h"
#include "session/model.h"

namespace {

std::string read_file(const char* path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path, "rb"), std::fclose);
  if (!file || std::fread(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) {
    onnxlens::fail(onnxlens::ErrorCode::Io, "cannot read {q}", path);
  }
  return bytes;
}

void run_files(const char* model_path, std::span<char*> input_paths) {
  using namespace onnxlens;
  const Model model(std::make_shared<MemorySource>(read_file(model_path)));
  std::vector<NamedDatum> feeds;
  for (const char* path : input_paths) feeds.push_back(decode_value(read_file(path), "unknown"));

  for (const auto& [name, datum] : model.convert({})->run(feeds)) {
    const Tensor values = cast_tensor(datum.tensor(), ElementType::Float32);
    std::printf("%s: %s", name.c_str(), to_text(datum.tensor()).c_str());
    for (size_t i = 0; i < std::min<size_t>(values.size(), 10); ++i) std::printf(" %g", values.data<float>()[i]);
    std::printf("\n");
  }
}

}  // namespace

int main(int count, char** arguments) {
  try {
    if (count < 2) onnxlens::fail(onnxlens::ErrorCode::InvalidInput, "usage: example_cpp MODEL INPUT.pb...");
    run_files(arguments[1], {arguments + 2, arguments + count});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
