tare_layer(advisor)
target_link_libraries(tare_advisor PUBLIC tare_analyzer PRIVATE dependency::json dependency::mustache)
tare_embed(tare_advisor common_template recipe/templates)
