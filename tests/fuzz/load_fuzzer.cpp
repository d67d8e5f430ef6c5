// Any bytes through load and convert.
#include "findings.h"
#include "host.h"
#include "session/model.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace onnxlens;
  const auto source = std::make_shared<MemorySource>(std::string(reinterpret_cast<const char*>(data), size));
  const fuzz::SmallHost host;
  fuzz::error_of([&] {
    Model model(source);
    for (const std::string& location : model.external_files()) model.attach(location, source);
    model.describe();
    model.graph();
    fuzz::error_of([&] { model.weight("x1"); });
    fuzz::error_of([&] { model.extract({"subject"}, {{"x0", ElementType::Float32, {}}}, {}); });
    const std::shared_ptr<Program> program = model.convert({});
    program->describe();
    program->ir(Stage::Imported);
    program->graph(Stage::Optimized);
  });
  return 0;
}
