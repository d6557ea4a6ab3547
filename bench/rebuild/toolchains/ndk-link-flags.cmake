# What the NDK's toolchain file gives the linker, below API 30.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
      "-fuse-ld=lld -Wl,--build-id=sha1,--fatal-warnings,--no-undefined,--no-undefined-version,--no-rosegment")
endforeach()
