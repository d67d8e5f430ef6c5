add_library(fuzz_support OBJECT EXCLUDE_FROM_ALL findings.cpp host.cpp)
target_link_libraries(fuzz_support PUBLIC onnxlens_session)
foreach(target load graph value)
  add_executable(${target}_fuzzer EXCLUDE_FROM_ALL ${target}_fuzzer.cpp)
  target_link_libraries(${target}_fuzzer PRIVATE fuzz_support onnxlens_protobuf onnxlens_kernels_${ONNXLENS_KERNELS} onnxlens_pool_single)
  target_link_options(${target}_fuzzer PRIVATE -fsanitize=fuzzer)
endforeach()
target_sources(graph_fuzzer PRIVATE agreement.cpp graph_mutator.cpp)

# Only the engine's coverage should steer the search.
set_source_files_properties(agreement.cpp findings.cpp host.cpp graph_fuzzer.cpp graph_mutator.cpp
                            PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
