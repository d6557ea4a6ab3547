set(CMAKE_SYSTEM_PROCESSOR armv7-a)
set(triple armv7a-linux-gnueabi)
set(cpu_flags "-march=armv7-a -mthumb -mfpu=neon")
include("${CMAKE_CURRENT_LIST_DIR}/like-ndk.cmake")
