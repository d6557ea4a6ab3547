# The runner, once per CPU, compiled into tare so that an installed program needs no other file. Another
# CPU's build needs its C library for cross-compiling; without that, verify says what to install.
file(GLOB sources CONFIGURE_DEPENDS *.c android/*.c ${PROJECT_SOURCE_DIR}/runtimes/*/*.c)
list(TRANSFORM sources REPLACE "\\.c$" .h OUTPUT_VARIABLE namesakes)
file(GLOB headers CONFIGURE_DEPENDS *.h android/*.h ${namesakes})
set(programs ${CMAKE_CURRENT_BINARY_DIR}/programs)
set(flags -std=gnu17 -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR} -O1 -Wall -Wextra -Wno-missing-field-initializers)
# Android libraries get their maths by name at run time, so libm must be loaded whatever the runner calls.
set(link_flags -s -pthread -Wl,--no-as-needed -lm -ldl)
file(MAKE_DIRECTORY ${programs})

find_program(TARE_CLANG NAMES clang-19 clang)
if(TARE_CLANG)
  add_subdirectory(bionic)
else()
  message(WARNING "No Clang: this tare will have no runner for --device")
endif()

# qemu's name for each CPU, and Debian's.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(cpus x86_64 aarch64 arm i386)
  set(triples x86_64-linux-gnu aarch64-linux-gnu arm-linux-gnueabi i686-linux-gnu)
endif()
foreach(cpu triple IN ZIP_LISTS cpus triples)
  if(cpu STREQUAL CMAKE_SYSTEM_PROCESSOR)
    add_executable(runner ${sources})
    target_compile_options(runner PRIVATE ${flags} -fno-sanitize=all)
    target_link_libraries(runner PRIVATE ${link_flags} -fno-sanitize=all)
    set_target_properties(runner PROPERTIES UNITY_BUILD OFF OUTPUT_NAME ${cpu} RUNTIME_OUTPUT_DIRECTORY ${programs})
    list(APPEND built runner)
    continue()
  endif()
  find_program(TARE_GCC_${cpu} ${triple}-gcc)
  file(GLOB start_files /usr/lib/gcc-cross/${triple}/*/crtbeginS.o)
  if(TARE_GCC_${cpu})
    set(compiler ${TARE_GCC_${cpu}})
  elseif(TARE_CLANG AND start_files AND EXISTS /usr/${triple}/include/stdio.h)
    set(compiler ${TARE_CLANG} --target=${triple} -fuse-ld=lld)
  else()
    message(WARNING "No C library for ${triple}: this tare will not run ${cpu} libraries")
    continue()
  endif()
  if(cpu STREQUAL arm)
    list(APPEND compiler -march=armv7-a)
  endif()
  add_custom_command(
    OUTPUT ${programs}/${cpu}
    COMMAND ${compiler} ${flags} ${sources} ${link_flags} -o ${programs}/${cpu}
    DEPENDS ${sources} ${headers}
    VERBATIM)
  list(APPEND built ${programs}/${cpu})
endforeach()

# The same loader, for a JVM on this machine.
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  file(GLOB loader CONFIGURE_DEPENDS android/*.c)
  add_library(jni_bridge MODULE jni/bridge.c confine.c records.c ${loader})
  target_compile_options(jni_bridge PRIVATE ${flags} -fno-sanitize=all -fvisibility=hidden -ftls-model=initial-exec)
  target_link_libraries(jni_bridge PRIVATE ${link_flags} -fno-sanitize=all)
  set_target_properties(jni_bridge PROPERTIES UNITY_BUILD OFF OUTPUT_NAME jni-bridge PREFIX "" SUFFIX ""
                                              LIBRARY_OUTPUT_DIRECTORY ${programs})
  list(APPEND built jni_bridge)
endif()

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/runner_program.cpp)
set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DFUNCTION=runner_program -DFOLDER=${programs} -DOUTPUT=${embedded} -P ${script}
  DEPENDS ${built} ${script}
  VERBATIM)
add_library(tare_runner_programs STATIC ${embedded})
target_link_libraries(tare_runner_programs PRIVATE tare_analyzer)
