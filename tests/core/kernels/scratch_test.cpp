#include "base/scratch.h"

#include <doctest/doctest.h>

#include "base/error.h"
#include "base/limits.h"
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

TEST_CASE("scratch memory that could not be had is not asked for again") {
  const int64_t usual = std::exchange(limits().memory_bytes, allocated_bytes() + 100'000);
  CHECK_THROWS_AS(Scratch().take<std::byte>(200'000), Error);
  CHECK_NOTHROW(Scratch().take<std::byte>(1000));
  limits().memory_bytes = usual;
  Scratch::release_idle();
}

}  // namespace onnxlens
