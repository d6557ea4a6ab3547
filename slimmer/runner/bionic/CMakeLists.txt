# The runner for a device, once per ABI. It links against empty libraries of Android's names, and so takes only Clang.
list(FILTER sources EXCLUDE REGEX "/runner/(android/.*|confine\\.c|linux\\.c)$")
list(APPEND sources ${CMAKE_CURRENT_SOURCE_DIR}/device.c)
set(include ${CMAKE_CURRENT_BINARY_DIR}/include)
foreach(name fcntl math stdio stdlib string time unistd)
  file(CONFIGURE OUTPUT ${include}/${name}.h CONTENT "#include \"slimmer/runner/bionic/libc.h\"\n")
endforeach()
file(CONFIGURE OUTPUT ${include}/empty.c CONTENT "")

set(abis arm64-v8a x86_64 armeabi-v7a x86)
set(triples aarch64-linux-android21 x86_64-linux-android21 armv7a-linux-androideabi21 i686-linux-android21)
set(linkers linker64 linker64 linker linker)
foreach(abi triple linker IN ZIP_LISTS abis triples linkers)
  set(clang ${TARE_CLANG} --target=${triple} -nostdlib -fuse-ld=lld)
  set(stubs "")
  set(steps "")
  foreach(name libc libm libdl)
    list(APPEND stubs ${abi}-${name}.so)
    list(APPEND steps COMMAND ${clang} -shared ${include}/empty.c -Wl,-soname,${name}.so -o ${abi}-${name}.so)
  endforeach()
  add_custom_command(
    OUTPUT ${programs}/android-${abi}
    ${steps}
    COMMAND ${clang} ${flags} -nostdlibinc -isystem ${include} -fno-builtin -fPIE -pie -s ${sources} ${stubs}
            -Wl,--dynamic-linker=/system/bin/${linker},--unresolved-symbols=ignore-all,-z,max-page-size=16384
            -o ${programs}/android-${abi}
    DEPENDS ${sources} ${headers} libc.h
    VERBATIM)
  list(APPEND device_runners ${programs}/android-${abi})
endforeach()
add_custom_target(device_runners DEPENDS ${device_runners})
set(built ${built} device_runners ${device_runners} PARENT_SCOPE)
