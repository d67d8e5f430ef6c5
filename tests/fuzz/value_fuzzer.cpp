// Any bytes through the readers of `.pb` files. What can be read must be written and read back unchanged.
#include <cstdlib>

#include "base/error.h"
#include "harness.h"
#include "session/model.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace onnxlens;
  fuzz::set_small_limits();
  for (const char* type : {"float32", "sequence", "map", "optional"}) {
    try {
      const NamedDatum value = decode_value({reinterpret_cast<const char*>(data), size}, type);
      const std::string written = encode_value(value);
      if (value.datum.kind() != DatumKind::Tensor) continue;
      if (encode_value(decode_value(written, "float32")) != written) std::abort();
      cast_tensor(value.datum.tensor(), static_cast<ElementType>(1 + size % static_cast<size_t>(ElementType::Int2)));
    } catch (const Error&) {
      continue;
    }
  }
  return 0;
}
