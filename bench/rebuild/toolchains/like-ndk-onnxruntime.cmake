# ONNX Runtime needs Debian 13's libraries, so it gets only the NDK's linker flags.
include("${CMAKE_CURRENT_LIST_DIR}/x86_64.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ndk-link-flags.cmake")
