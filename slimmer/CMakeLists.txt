tare_layer(slimmer)
target_link_libraries(tare_slimmer PUBLIC tare_advisor PRIVATE dependency::json)
target_link_libraries(tare_slimmer PRIVATE dependency::deflate)
set_source_files_properties(prune/library_pruner.cpp PROPERTIES COMPILE_DEFINITIONS TARE_VERSION="${PROJECT_VERSION}")

add_subdirectory(runner)
target_link_libraries(tare_slimmer PRIVATE tare_runner_programs)
tare_embed(tare_slimmer verify_template verify/templates)
