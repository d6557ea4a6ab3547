# Each file is a libFuzzer program, which scripts/fuzz builds and runs. With the ordinary libraries it mutates
# blindly; with TARE_SANITIZERS naming fuzzer-no-link, it follows their coverage.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_compile_options(fuzz_${name} PRIVATE -O0)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE tare_reports tare_runtimes)
endforeach()
