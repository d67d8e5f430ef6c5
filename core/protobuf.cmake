# protobuf-lite and ONNX's messages, as the target onnxlens_protobuf.
set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
foreach(part BUILD_TESTS BUILD_PROTOC_BINARIES WITH_ZLIB INSTALL)
  set(protobuf_${part} OFF CACHE BOOL "" FORCE)
endforeach()
add_subdirectory("${ONNXLENS_PROTOBUF_SOURCE}" protobuf EXCLUDE_FROM_ALL SYSTEM)
target_compile_options(libprotobuf-lite PRIVATE -w -Oz)
# Protobuf asks for threads, which would make every build a threaded one. Only one thread ever calls it.
set_target_properties(libprotobuf-lite PROPERTIES LINK_LIBRARIES "" INTERFACE_LINK_LIBRARIES "")

set(generated "${CMAKE_BINARY_DIR}/generated")
set(messages onnx/onnx-ml onnx/onnx-data)
list(TRANSFORM messages APPEND ".proto" OUTPUT_VARIABLE schemas)
list(TRANSFORM messages REPLACE "(.+)" "${generated}/\\1.pb.cc" OUTPUT_VARIABLE sources)
list(TRANSFORM messages REPLACE "(.+)" "${generated}/\\1.pb.h" OUTPUT_VARIABLE headers)
file(MAKE_DIRECTORY "${generated}")
add_custom_command(
  OUTPUT ${sources} ${headers}
  COMMAND "${ONNXLENS_TOOLS}/bin/protoc" "--cpp_out=${generated}" ${schemas}
  WORKING_DIRECTORY "${ONNXLENS_ONNX_PACKAGE}/..")
add_library(onnxlens_protobuf STATIC ${sources})
target_compile_options(onnxlens_protobuf PRIVATE -w -Oz)
target_include_directories(onnxlens_protobuf SYSTEM PUBLIC "${generated}")
target_link_libraries(onnxlens_protobuf PUBLIC libprotobuf-lite)
if(ONNXLENS_SANITIZE)
  # Protobuf has fuzzers of its own. Without its coverage, ours spend their time in our code.
  foreach(target libprotobuf-lite onnxlens_protobuf)
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
  endforeach()
endif()
