find_package(Catch2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp unit/runtimes/*.cpp)
add_executable(unit_tests ${sources})
tare_unite_folders(unit_tests ${sources})
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Catch2's macros take three times as long to compile when optimised.
target_compile_options(unit_tests PRIVATE -O0)
target_link_libraries(unit_tests PRIVATE tare_reports tare_runtimes Catch2::Catch2 dependency::capstone)

# For bench/prune/sweep.py. The tests run a sample of that sweep.
add_executable(runner_command ${PROJECT_SOURCE_DIR}/bench/prune/runner_command.cpp)
target_link_libraries(runner_command PRIVATE tare_runtimes)

# What e2e/test_relink.py drives.
add_executable(relink_driver relink/driver.cpp)
target_link_libraries(relink_driver PRIVATE tare_slimmer)

# The interpreter's oracle: the same programs, built natively and for each CPU that it reads.
find_program(GUEST_COMPILER NAMES clang++-19 clang++ REQUIRED)
set(guest_source ${CMAKE_CURRENT_SOURCE_DIR}/unit/guest/programs.cpp)
foreach(target aarch64-linux-android21 armv7a-linux-androideabi21 thumbv7a-linux-androideabi21 x86_64-linux-android21
               i686-linux-android21)
  foreach(level O0 O2 Oz)
    set(library ${CMAKE_CURRENT_BINARY_DIR}/guests/${target}-${level}.so)
    add_custom_command(
      OUTPUT ${library}
      COMMAND ${CMAKE_COMMAND} -E make_directory guests
      COMMAND ${GUEST_COMPILER} --target=${target} -std=c++20 -${level} -fPIC -shared -nostdlib -nostdlibinc
              $<$<STREQUAL:${target},thumbv7a-linux-androideabi21>:-mthumb> -fno-rtti -fuse-ld=lld ${guest_source} -o ${library}
      DEPENDS ${guest_source}
      VERBATIM COMMAND_EXPAND_LISTS)
    target_sources(unit_tests PRIVATE ${library})
  endforeach()
endforeach()
target_sources(unit_tests PRIVATE ${guest_source})
set_source_files_properties(unit/guests.cpp PROPERTIES COMPILE_DEFINITIONS GUESTS="${CMAKE_CURRENT_BINARY_DIR}/guests")

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_subdirectory(fuzz EXCLUDE_FROM_ALL)
endif()
