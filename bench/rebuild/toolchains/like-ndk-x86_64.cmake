set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(triple x86_64-linux-gnu)
set(cpu_flags "-msse4.2 -mpopcnt")
include("${CMAKE_CURRENT_LIST_DIR}/like-ndk.cmake")
