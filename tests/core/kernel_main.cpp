// Runs the kernel tests once for each `--threads=N`, or else on 1, 2, 3 and 8 threads. `--wide` picks the wide tiles.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "base/parallel.h"

#include "kernels/simd/build_features.h"

// NOLINTNEXTLINE(bugprone-exception-escape): running out of memory may end the tests.
int main(int count, char** arguments) {
  constexpr std::string_view kThreads = "--threads=";
  std::vector<size_t> thread_counts;
  bool is_wide = false;
  for (int i = 1; i < count; ++i) {
    is_wide |= std::string_view(arguments[i]) == "--wide";
    if (std::string_view(arguments[i]).starts_with(kThreads))
      thread_counts.push_back(std::strtoul(arguments[i] + kThreads.size(), nullptr, 10));
  }
  onnxlens::kernels::set_wide_tiles(is_wide);
  if (thread_counts.empty()) thread_counts = {1, 2, 3, 8};
  for (const size_t threads : thread_counts) {
    const onnxlens::ThreadScope scope(threads);
    std::printf("Threads: %zu\n", onnxlens::thread_count());
    if (onnxlens::thread_count() != threads || doctest::Context(count, arguments).run() != 0) return EXIT_FAILURE;
  }
  if (!onnxlens::kernels::uses_relaxed_simd()) return EXIT_SUCCESS;
  std::printf("With the 32-bit byte dot product%s\n", is_wide ? "" : " and short tiles");
  onnxlens::kernels::assume_byte_dots();
  if (!is_wide) onnxlens::kernels::use_short_tiles();
  doctest::Context products(count, arguments);
  products.addFilter("source-file", "*gemm_test.cpp,*/conv_test.cpp");
  return products.run();
}
