#include "base/clock.h"

#ifdef __EMSCRIPTEN__
#include <emscripten.h>
#else
#include <ctime>
#endif

namespace onnxlens {

double now_ms() {
#ifdef __EMSCRIPTEN__
  // clock_gettime would ask the same clock, by way of a BigInt.
  return emscripten_get_now();
#else
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) * 1e-6;
#endif
}

}  // namespace onnxlens
