// Any bytes through the readers of `.pb` files. A tensor that can be read must be written and read back unchanged.
#include "findings.h"
#include "host.h"
#include "session/model.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace onnxlens;
  const fuzz::SmallHost host;
  for (const char* type : {"float32", "sequence", "map", "optional"}) {
    fuzz::error_of([&] {
      const NamedDatum value = decode_value({reinterpret_cast<const char*>(data), size}, type);
      const std::string written = encode_value(value);
      if (value.datum.kind() != DatumKind::Tensor) return;
      if (encode_value(decode_value(written, "float32")) != written) fuzz::report_finding("a tensor has changed");
      cast_tensor(value.datum.tensor(), static_cast<ElementType>(1 + size % static_cast<size_t>(ElementType::Int2)));
    });
  }
  return 0;
}
