tare_layer(reports)
# One unit for all the folders, since the JSON library takes longer to compile than most of them.
set_target_properties(tare_reports PROPERTIES UNITY_BUILD_MODE BATCH UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(tare_reports PUBLIC tare_slimmer PRIVATE dependency::json)

target_compile_definitions(tare_reports PRIVATE TARE_VERSION="${PROJECT_VERSION}")

# Debian's node-d3-hierarchy is plain files, and needs no Node. D3_HIERARCHY may name npm's package instead.
find_file(D3_HIERARCHY_SCRIPT d3-hierarchy.min.js HINTS ${D3_HIERARCHY}/dist /usr/share/nodejs/d3-hierarchy/dist
          REQUIRED NO_CMAKE_FIND_ROOT_PATH)
find_file(D3_HIERARCHY_LICENCE NAMES LICENSE copyright PATHS ${D3_HIERARCHY} /usr/share/doc/node-d3-hierarchy
          NO_DEFAULT_PATH REQUIRED NO_CMAKE_FIND_ROOT_PATH)
file(GLOB viewer_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/src/*)
set(viewer_script ${PROJECT_SOURCE_DIR}/cmake/viewer.cmake)
set(viewer_output ${CMAKE_CURRENT_BINARY_DIR}/viewer_file.cpp)
add_custom_command(
  OUTPUT ${viewer_output}
  COMMAND ${CMAKE_COMMAND} -DSOURCES=${PROJECT_SOURCE_DIR}/web/src -DD3_SCRIPT=${D3_HIERARCHY_SCRIPT}
          -DD3_LICENCE=${D3_HIERARCHY_LICENCE} -DFUNCTION=viewer_file -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/viewer
          -DOUTPUT=${viewer_output} -P ${viewer_script}
  DEPENDS ${viewer_sources} ${viewer_script} ${D3_HIERARCHY_SCRIPT}
  VERBATIM)
target_sources(tare_reports PRIVATE ${viewer_output})
