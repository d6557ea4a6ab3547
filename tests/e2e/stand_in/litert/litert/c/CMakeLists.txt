add_library(litert_runtime_c_api_shared_lib SHARED compiled_model.cc)
set_target_properties(litert_runtime_c_api_shared_lib PROPERTIES OUTPUT_NAME LiteRt CXX_STANDARD 17)
target_link_libraries(litert_runtime_c_api_shared_lib PRIVATE -Wl,--whole-archive tensorflow-lite -Wl,--no-whole-archive)
target_link_options(litert_runtime_c_api_shared_lib PRIVATE -Wl,--no-undefined)
