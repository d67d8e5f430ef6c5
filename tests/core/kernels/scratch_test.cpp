#include "base/scratch.h"

#include <doctest/doctest.h>

#include "base/memory.h"

namespace onnxlens {

TEST_CASE("scratch memory is reused once warm, and nested takes do not overlap") {
  const auto use = [] {
    Scratch outer;
    auto* first = outer.take<int32_t>(1000);
    Scratch inner;
    auto* second = inner.take<int32_t>(5000);
    CHECK((second >= first + 1000 || first >= second + 5000));
    return allocated_bytes();
  };
  use();
  const int64_t warm = use();
  CHECK(allocated_bytes() == warm);
  Scratch::release_idle();
  CHECK(allocated_bytes() < warm);
}

}  // namespace onnxlens
