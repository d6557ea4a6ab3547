# scripts/cross writes the compilers named here.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_C_COMPILER $ENV{TARE_PREFIX}/bin/c)
set(CMAKE_CXX_COMPILER $ENV{TARE_PREFIX}/bin/c++)
find_program(CMAKE_AR llvm-ar-19)
find_program(CMAKE_RANLIB llvm-ranlib-19)
find_program(CMAKE_INSTALL_NAME_TOOL llvm-install-name-tool-19)
include(${CMAKE_CURRENT_LIST_DIR}/prefix.cmake)
