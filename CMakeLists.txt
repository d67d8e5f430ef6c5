cmake_minimum_required(VERSION 3.25)
project(onnxlens LANGUAGES C CXX)

# `npm run build` fetches these and passes them in.
set(ONNXLENS_PROTOBUF_SOURCE "" CACHE PATH "The source of protobuf 3.21.12")
set(ONNXLENS_TOOLS "" CACHE PATH "A prefix with bin/protoc 3.21.12 and the headers of doctest and SIMDe")
set(ONNXLENS_ONNX_PACKAGE "" CACHE PATH "The folder that holds onnx-ml.proto")
option(ONNXLENS_QUICK_LINK "Link without wasm-opt and keep function names, for debugging and profiling" OFF)
option(ONNXLENS_SANITIZE "A native build under ASan and UBSan, with the fuzzers" OFF)
option(ONNXLENS_SANITIZE_THREADS "Makes that build one under TSan instead, of the kernel tests alone" OFF)
option(ONNXLENS_32_BIT "Makes that build a 32-bit one, in which sizes wrap where they do in wasm" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# No result may depend on whether the compiler chose to fuse a multiply and an add.
add_compile_options(-Os -ffp-contract=off -DNDEBUG "-ffile-prefix-map=${ONNXLENS_PROTOBUF_SOURCE}=protobuf")
if(EMSCRIPTEN)
  # Objects built with atomics also link without threads, so all four builds share them.
  add_compile_options(-msimd128 -fwasm-exceptions -matomics -mbulk-memory -Wno-version-check)
  # The names and tables of run-time types would be over a hundredth of the download.
  add_compile_options(-fno-rtti -DEMSCRIPTEN_HAS_UNBOUND_TYPE_NAMES=0)
  add_link_options(-fno-rtti -fwasm-exceptions -Wno-version-check -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=1MB)
endif()
set(ONNXLENS_KERNEL_OPTIMIZATION -O3)
# The kernels of the programs that come in one form only. The relaxed ones hold all the code of the plain ones, and more.
set(ONNXLENS_KERNELS plain)
if(ONNXLENS_SANITIZE)
  set(ONNXLENS_KERNEL_OPTIMIZATION -O1)
  set(ONNXLENS_KERNELS relaxed)
endif()
if(ONNXLENS_SANITIZE_THREADS)
  add_compile_options(-O1 -gline-tables-only -msse4.2 -fsanitize=thread)
  add_link_options(-fuse-ld=lld -fsanitize=thread)
elseif(ONNXLENS_SANITIZE)
  # A conversion from a float that is out of range is undefined too, but not part of `undefined`.
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize=vptr,function -fno-sanitize-recover=all)
  add_compile_options(-O1 -gline-tables-only -msse4.2 -DONNXLENS_SANITIZE -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link ${sanitizers})
  # Watching comparisons makes kernels several times slower.
  add_compile_options(-fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls)
  add_link_options(-fuse-ld=lld ${sanitizers})
  if(ONNXLENS_32_BIT)
    add_compile_options(-m32 -mfpmath=sse)
    add_link_options(-m32)
  endif()
endif()

# Only these headers are taken from the tools' prefix: the rest of it is built for the host.
file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/include/tools")
foreach(library doctest simde)
  file(CREATE_LINK "${ONNXLENS_TOOLS}/include/${library}" "${CMAKE_BINARY_DIR}/include/tools/${library}" SYMBOLIC)
endforeach()
set(ONNXLENS_TOOL_HEADERS "${CMAKE_BINARY_DIR}/include/tools")
set(ONNXLENS_WARNINGS -Wall -Wextra -Werror -Wno-missing-field-initializers -Wno-missing-designated-field-initializers)

add_subdirectory(core)
add_subdirectory(tests/core)
if(ONNXLENS_SANITIZE_THREADS)
  return()
endif()
add_subdirectory(examples/cpp)
if(EMSCRIPTEN)
  add_subdirectory(wasm)
elseif(ONNXLENS_SANITIZE)
  add_subdirectory(tests/fuzz)
endif()
