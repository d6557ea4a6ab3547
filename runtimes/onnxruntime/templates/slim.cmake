# Joins ONNX Runtime's own CMake build, through CMAKE_PROJECT_onnxruntime_INCLUDE.
include("${CMAKE_CURRENT_LIST_DIR}/levers.cmake")
tare_apply_compile_flags()

function(tare_choose_sources)
  # build.py has commented out the unwanted rows of the kernel tables. The rest end in their op's name.
  file(GLOB_RECURSE tables "${CMAKE_BINARY_DIR}/op_reduction.generated/*.cc")
  set(ops "")
  foreach(table IN LISTS tables)
    file(READ "${table}" text)
    string(REGEX REPLACE "//[^\n]*" "" text "${text}")
    string(REGEX MATCHALL "[A-Za-z0-9_]+\\)>" rows "${text}")
    list(APPEND ops ${rows})
  endforeach()
  list(REMOVE_DUPLICATES ops)
  list(TRANSFORM ops REPLACE "\\)>" "")
  list(JOIN ops "|" names)
  tare_compile_only_needed(onnxruntime_providers "/(providers/cpu/[^/]+/.*|contrib_ops/cpu/.*)\\.cc$"
                           "[(,][ \n\\\\]*(${names})[,)]|RegisterCpuContribKernels" "${ONNXRUNTIME_ROOT}")
endfunction()

function(tare_finish)
  tare_apply_link_flags(onnxruntime)
  if(onnxruntime_REDUCED_OPS_BUILD)
    tare_choose_sources()
  endif()
  # Nearly every source starts by parsing this header. Compiler caches and distcc do not get on with that.
  if(TARE_PRECOMPILE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    foreach(part providers framework optimizer session graph)
      target_precompile_headers(onnxruntime_${part} PRIVATE
                                "$<$<COMPILE_LANGUAGE:CXX>:<core/framework/op_kernel.h$<ANGLE-R>>")
    endforeach()
  endif()
endfunction()

option(TARE_PRECOMPILE "Precompile the commonest header" ON)
cmake_language(DEFER CALL tare_finish)
