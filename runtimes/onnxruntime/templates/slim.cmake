# Joins ONNX Runtime's own CMake build, through CMAKE_PROJECT_onnxruntime_INCLUDE.
include("${CMAKE_CURRENT_LIST_DIR}/levers.cmake")
tare_apply_compile_flags()
option(XNNPACK_BUILD_ALL_MICROKERNELS "Also those that only XNNPACK's tests use" OFF)

# GitLab makes its archives anew from time to time, so their hashes in deps.txt go stale. The commit that each one
# names pins it as well. Of two declarations of a dependency, CMake takes the first.
function(tare_fetch_commits_not_archives)
  if(NOT EXISTS "${CMAKE_SOURCE_DIR}/deps.txt")
    return()
  endif()
  include(FetchContent)
  file(READ "${CMAKE_SOURCE_DIR}/deps.txt" text)
  # 1.16.0 and 1.16.1 name a branch. This is the commit that 1.16.2 pinned it to.
  string(REPLACE "/eigen/-/archive/3.4/" "/eigen/-/archive/e7248b26a1ed53fa030c5c459f7ea095dfd276ac/" text "${text}")
  string(REPLACE ";" " " text "${text}")
  string(REGEX MATCHALL "\n[a-z0-9_]+ [^ ]+/-/archive/[0-9a-f]+/" rows "${text}")
  foreach(row IN LISTS rows)
    string(REGEX MATCH "([a-z0-9_]+) (.+)/-/archive/(.+)/" row "${row}")
    set(names ${CMAKE_MATCH_1})
    set(origin GIT_REPOSITORY "${CMAKE_MATCH_2}.git" GIT_TAG ${CMAKE_MATCH_3})
    if(names STREQUAL eigen)
      list(APPEND names eigen3) # from 1.22 on
    endif()
    foreach(name IN LISTS names)
      FetchContent_Declare(${name} ${origin})
    endforeach()
  endforeach()
endfunction()
tare_fetch_commits_not_archives()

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
