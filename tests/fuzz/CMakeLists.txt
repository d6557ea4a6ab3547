# tare_fuzzer(NAME PATTERN...) makes two programs of NAME.cpp, which scripts/fuzz builds and runs:
#   fuzz_NAME        compiles the sources that the patterns match, and no others, under ASan and UBSan
#   quick_fuzz_NAME  links the ordinary libraries, so it is built in a moment but mutates blindly
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)

add_library(fuzz_settings INTERFACE)
target_include_directories(fuzz_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(fuzz_settings SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${FLATBUFFERS_INCLUDE_DIR}
                                                          ${PROTOZERO_INCLUDE_DIR})
target_compile_definitions(fuzz_settings INTERFACE _GLIBCXX_ASSERTIONS)
target_compile_options(fuzz_settings INTERFACE -O1 -gline-tables-only -fsanitize=fuzzer-no-link ${sanitizers})
target_link_options(fuzz_settings INTERFACE -fsanitize=fuzzer ${sanitizers})
target_link_libraries(fuzz_settings INTERFACE fmt::fmt nlohmann_json::nlohmann_json PkgConfig::libdeflate
                                              PkgConfig::capstone PkgConfig::libzstd PkgConfig::liblzma
                                              ${TARE_LLVM_LIBRARIES})

add_library(fuzz_tables OBJECT)
target_link_libraries(fuzz_tables PRIVATE fuzz_settings)
tare_embed(fuzz_tables upstream_table ../../analyzer/data)

function(tare_fuzzer name)
  add_executable(quick_fuzz_${name} ${name}.cpp)
  target_compile_options(quick_fuzz_${name} PRIVATE -O0)
  target_link_options(quick_fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(quick_fuzz_${name} PRIVATE tare_advisor)

  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_settings fuzz_tables)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  # Each source is a library of its own, so that the programs share it.
  foreach(source IN LISTS sources ITEMS analyzer/support/bytes.cpp analyzer/support/text.cpp)
    string(MAKE_C_IDENTIFIER fuzz_${source} part)
    if(NOT TARGET ${part})
      add_library(${part} OBJECT ${PROJECT_SOURCE_DIR}/${source})
      target_link_libraries(${part} PRIVATE fuzz_settings)
      set_target_properties(${part} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
    target_link_libraries(fuzz_${name} PRIVATE ${part})
  endforeach()
  set_target_properties(fuzz_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

set(zip analyzer/package/zip*.cpp)
set(models analyzer/models/*.cpp analyzer/elf/image.cpp analyzer/package/file_type.cpp analyzer/support/limits.cpp
           analyzer/support/upstream_table.cpp ${zip})

tare_fuzzer(zip ${zip})
tare_fuzzer(manifest analyzer/package/xml.cpp analyzer/package/manifest.cpp analyzer/package/bundle_tables.cpp)
tare_fuzzer(dex analyzer/package/dex.cpp analyzer/package/class_file.cpp analyzer/package/file_type.cpp)
tare_fuzzer(models ${models})
tare_fuzzer(op_lists ${models})
tare_fuzzer(budgets advisor/budgets/amount.cpp advisor/budgets/path_pattern.cpp advisor/budgets/policy.cpp
            analyzer/models/plain_text.cpp analyzer/models/spelling.cpp)
tare_fuzzer(recipes advisor/recipes/recipe_json.cpp)

set(image analyzer/elf/*image.cpp analyzer/elf/relocations.cpp analyzer/elf/sections.cpp analyzer/elf/symbols.cpp
          analyzer/elf/unwind.cpp analyzer/elf/places.cpp analyzer/support/workers.cpp)
set(scanners analyzer/code/scan_*.cpp analyzer/code/bit_patterns.cpp analyzer/code/got_registers.cpp)

tare_fuzzer(elf ${image} ${scanners} analyzer/elf/prune_note.cpp analyzer/graph/*.cpp)
tare_fuzzer(debug_info ${image} analyzer/elf/dwarf.cpp analyzer/elf/decompress.cpp analyzer/elf/demangle.cpp
            analyzer/elf/cxx_names.cpp)
tare_fuzzer(scanners ${scanners})
tare_fuzzer(interpreter analyzer/code/*.cpp analyzer/elf/image.cpp)
