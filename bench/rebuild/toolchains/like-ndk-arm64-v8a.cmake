set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(triple aarch64-linux-gnu)
set(cpu_flags "")
include("${CMAKE_CURRENT_LIST_DIR}/like-ndk.cmake")
