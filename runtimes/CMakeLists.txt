tare_layer(runtimes)
target_link_libraries(tare_runtimes PUBLIC tare_slimmer PRIVATE dependency::json)
tare_embed(tare_runtimes runtime_file . */data/* */templates/*)
