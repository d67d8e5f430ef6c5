// Any bytes through load and convert.
#include "harness.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  onnxlens::fuzz::set_small_limits();
  onnxlens::fuzz::open_model({reinterpret_cast<const char*>(data), size});
  return 0;
}
