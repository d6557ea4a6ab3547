cmake_minimum_required(VERSION 3.22)
project(tare VERSION 0.2.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

option(TARE_TESTS "Build the unit tests" ON)
option(TARE_WERROR "Treat compiler warnings as errors" OFF)
set(TARE_SANITIZERS "" CACHE STRING "What to pass to -fsanitize, such as address,undefined or thread")

if(TARE_SANITIZERS)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -DNDEBUG -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=${TARE_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${TARE_SANITIZERS})
endif()

# Two warnings misfire inside libstdc++ 12: GCC's on std::string, Clang's on std::stable_sort.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<IF:$<CXX_COMPILER_ID:GNU>,-Wno-restrict,-Wno-deprecated-declarations>
                    $<$<BOOL:${TARE_WERROR}>:-Werror>)

include(cmake/dependencies.cmake)
include(cmake/layer.cmake)

add_subdirectory(analyzer)
add_subdirectory(advisor)
add_subdirectory(slimmer)
add_subdirectory(runtimes)
add_subdirectory(reports)
add_subdirectory(cli)
if(TARE_TESTS)
  add_subdirectory(tests)
endif()
include(cmake/install.cmake)
