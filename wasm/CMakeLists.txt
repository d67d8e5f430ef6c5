add_library(onnxlens_bindings OBJECT EXCLUDE_FROM_ALL bindings/boundary.cpp bindings/heap.cpp bindings/host_text.cpp bindings/session.cpp bindings/value_stack.cpp)
add_library(onnxlens_bindings_threads OBJECT EXCLUDE_FROM_ALL bindings/threads.cpp)
foreach(objects onnxlens_bindings onnxlens_bindings_threads)
  target_compile_options(${objects} PRIVATE ${ONNXLENS_WARNINGS})
  target_link_libraries(${objects} PRIVATE onnxlens_session kernels_headers)
endforeach()
set_source_files_properties(bindings/boundary.cpp bindings/host_text.cpp bindings/session.cpp PROPERTIES COMPILE_OPTIONS -Oz)

# The API fetches the wasm, makes the memory and starts the workers, so the glue is the same on every host.
set(link_options
  -lembind --no-entry -sMODULARIZE -sEXPORT_ES6 -sENVIRONMENT=web,worker -sDYNAMIC_EXECUTION=0 -sFILESYSTEM=0
  -sIMPORTED_MEMORY -sINITIAL_MEMORY=16MB -sINCOMING_MODULE_JS_API=instantiateWasm,wasmMemory -sASSERTIONS=0
  -sAUTO_JS_LIBRARIES=0 -sPOLYFILL=0 -sTEXTDECODER=0
  "--js-library=${CMAKE_CURRENT_SOURCE_DIR}/bindings/direct_calls.js"
  "--js-library=${CMAKE_CURRENT_SOURCE_DIR}/bindings/no_wide_strings.js"
  # Keeps the names of imports and exports: threads find their entry by name, and both SIMD builds share one glue.
  -lexports.js)
if(ONNXLENS_QUICK_LINK)
  list(APPEND link_options -O1 --profiling-funcs)
else()
  # V8 swaps in optimised code only at a call, so a kernel inlined into its caller's long loop would stay slow.
  list(APPEND link_options -O2 -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=19)
endif()

foreach(simd plain relaxed)
  foreach(pool single threads)
    set(engine engine_${simd}_${pool})
    add_executable(${engine} EXCLUDE_FROM_ALL)
    set_target_properties(${engine} PROPERTIES SUFFIX ".mjs")
    target_link_libraries(${engine} PRIVATE onnxlens_bindings onnxlens_session onnxlens_kernels_${simd} onnxlens_pool_${pool})
    target_link_options(${engine} PRIVATE ${link_options})
  endforeach()
  target_link_libraries(engine_${simd}_threads PRIVATE onnxlens_bindings_threads)
  target_link_options(engine_${simd}_threads PRIVATE -sSHARED_MEMORY -sEXPORTED_FUNCTIONS=__emscripten_stack_restore)
endforeach()

# The package takes its glue from this build. Invokers written ahead of time are faster, but slow the link down.
if(NOT ONNXLENS_QUICK_LINK)
  target_link_options(engine_plain_single PRIVATE -sEMBIND_AOT)
endif()

# The arithmetic of `onnxlens/edit`, apart from the engines so that an app which only runs models never downloads it.
add_executable(rounding EXCLUDE_FROM_ALL bindings/rounding.cpp)
set_target_properties(rounding PROPERTIES SUFFIX ".wasm")
target_compile_options(rounding PRIVATE ${ONNXLENS_WARNINGS})
target_link_libraries(rounding PRIVATE kernels_headers onnxlens_tensor onnxlens_kernels_plain onnxlens_pool_single)
target_link_options(rounding PRIVATE --no-entry -sSTANDALONE_WASM -sEXPORTED_FUNCTIONS=_calloc,_free -sASSERTIONS=0 -O1 -Wl,--strip-all)
