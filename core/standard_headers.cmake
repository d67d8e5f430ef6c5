# Parsing the standard headers is two thirds of a typical file's compile time, so they are precompiled. CMake's own
# support puts the checkout's path in the result, which would stop two clones from sharing ccache's entries.
set(ONNXLENS_STANDARD_HEADERS algorithm array bit cmath cstring forward_list functional limits memory optional span
                              string string_view utility vector CACHE INTERNAL "")

# Targets with the same `flavour` must have the same compile options. The first of them gives the options.
function(precompile_standard_headers target flavour)
  set(header "${CMAKE_BINARY_DIR}/standard/${flavour}.h")
  if(NOT TARGET standard_headers_${flavour})
    list(TRANSFORM ONNXLENS_STANDARD_HEADERS REPLACE "(.+)" "#include <\\1>\n" OUTPUT_VARIABLE lines)
    string(JOIN "" text ${lines})
    file(CONFIGURE OUTPUT "${header}" CONTENT "${text}")
    # ccache reads this in place of the precompiled file.
    file(CONFIGURE OUTPUT "${header}.pch.sum" CONTENT "${CMAKE_CXX_COMPILER_VERSION} ${text}")
    add_custom_command(
      OUTPUT "${header}.pch"
      COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 "$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>"
              -fpch-instantiate-templates -xc++-header -c "standard/${flavour}.h" -o "${header}.pch"
      DEPENDS "${header}" "${CMAKE_CXX_COMPILER}"
      WORKING_DIRECTORY "${CMAKE_BINARY_DIR}"
      COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(standard_headers_${flavour} DEPENDS "${header}.pch")
  endif()
  add_dependencies(${target} standard_headers_${flavour})
  set_property(TARGET ${target} APPEND_STRING PROPERTY COMPILE_FLAGS " -include-pch standard/${flavour}.h.pch")
endfunction()
