tare_layer(analyzer)
target_include_directories(tare_analyzer SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${FLATBUFFERS_INCLUDE_DIR}
                                                        ${PROTOZERO_INCLUDE_DIR} ${ARCHIVE_INCLUDE_DIR})
target_link_libraries(
  tare_analyzer
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE ${ARCHIVE_LIBRARY} BZip2::BZip2 PkgConfig::liblz4
          ${TARE_LLVM_LIBRARIES} PkgConfig::capstone PkgConfig::libdeflate ZLIB::ZLIB
          PkgConfig::libzstd PkgConfig::liblzma nlohmann_json::nlohmann_json pugixml::pugixml)
tare_embed(tare_analyzer upstream_table data)
