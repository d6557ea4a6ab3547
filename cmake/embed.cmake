# The build step behind tare_embed() in layer.cmake.
if(NOT FILES)
  file(GLOB_RECURSE FILES ${FOLDER}/*)
endif()
set(cases "")
foreach(file IN LISTS FILES)
  file(RELATIVE_PATH name ${FOLDER} ${file})
  file(READ ${FOLDER}/${name} hex HEX)
  file(SIZE ${FOLDER}/${name} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND cases "  if (path == \"${name}\") return {\"${escaped}\", ${size}};\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"analyzer/support/error.h\"
namespace tare {
std::string_view ${FUNCTION}(std::string_view path) {
${cases}  throw Error(\"no built-in file {}\", path);
}
}
")
