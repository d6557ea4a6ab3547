tare_layer(advisor)
target_link_libraries(tare_advisor PUBLIC tare_analyzer PRIVATE nlohmann_json::nlohmann_json)
tare_embed(tare_advisor common_template recipe/templates)
target_include_directories(tare_advisor SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})
