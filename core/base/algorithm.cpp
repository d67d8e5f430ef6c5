#include "base/algorithm.h"

#include <utility>

namespace onnxlens {
namespace {

const char* noted = nullptr;

}  // namespace

void note_algorithm(const char* name) {
  if (noted == nullptr) noted = name;
}

const char* take_algorithm() { return std::exchange(noted, nullptr); }

}  // namespace onnxlens
