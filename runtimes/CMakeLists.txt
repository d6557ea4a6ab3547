tare_layer(runtimes)
target_link_libraries(tare_runtimes PUBLIC tare_slimmer PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(tare_runtimes SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${FLATBUFFERS_INCLUDE_DIR}
                                                        ${PROTOZERO_INCLUDE_DIR})
tare_embed(tare_runtimes runtime_file . */data/* */templates/*)
