# Most of a source's time in the compiler and in clang-tidy goes to the library headers that all of them include.
# So a unity build compiles each folder as one, and private names must not clash within a folder.
function(tare_unite_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Makes the library tare_<name> from every .cpp file under the current folder.
function(tare_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(tare_${name} STATIC ${sources})
  target_include_directories(tare_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  tare_unite_folders(tare_${name} ${sources})
endfunction()

# Compiles the files under `folder`, or those that the patterns after it match, into `target`,
# and defines
#   std::string_view tare::<function>(std::string_view relative_path);
# which throws tare::Error for a path that is not there.
function(tare_embed target function folder)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  set(patterns ${ARGN})
  if(NOT patterns)
    set(patterns *)
  endif()
  list(TRANSFORM patterns PREPEND ${folder}/)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DFOLDER=${folder} "-DFILES=${files}" -DOUTPUT=${output}
            -P ${script}
    DEPENDS ${files} ${script}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
