# A program links the session layer, one set of kernels and one thread pool.
add_executable(example_cpp EXCLUDE_FROM_ALL main.cpp)
target_compile_options(example_cpp PRIVATE ${ONNXLENS_WARNINGS})
target_link_libraries(example_cpp PRIVATE onnxlens_session onnxlens_kernels_plain onnxlens_pool_single)
if(EMSCRIPTEN)
  set_target_properties(example_cpp PROPERTIES SUFFIX ".cjs")
  target_link_options(example_cpp PRIVATE -O1 -sENVIRONMENT=node -sNODERAWFS -sEXIT_RUNTIME)
endif()
