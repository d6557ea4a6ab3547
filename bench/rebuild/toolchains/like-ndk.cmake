# Clang 19 and Debian 12's cross toolchains, used as the NDK uses its own: with its flags, and with every dependency
# of TensorFlow Lite compiled from source. The including file sets CMAKE_SYSTEM_PROCESSOR, `triple` and `cpu_flags`.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_CXX_COMPILER clang++-19)
foreach(language C CXX ASM)
  set(CMAKE_${language}_COMPILER_TARGET ${triple})
  set(CMAKE_${language}_FLAGS_INIT "${cpu_flags} -funwind-tables -fstack-protector-strong")
endforeach()
include("${CMAKE_CURRENT_LIST_DIR}/ndk-link-flags.cmake")
set(CMAKE_SKIP_RPATH ON)
set(TFLITE_ENABLE_RUY ON CACHE BOOL "")
include("${CMAKE_CURRENT_LIST_DIR}/sources.cmake")
