tare_layer(analyzer)
set(private archive bzip2 lz4 capstone deflate zlib zstd lzma json pugixml)
list(TRANSFORM private PREPEND dependency::)
target_link_libraries(tare_analyzer PRIVATE ${private}
                      PUBLIC dependency::fmt dependency::llvm dependency::flatbuffers dependency::protozero Threads::Threads)
tare_embed(tare_analyzer upstream_table data)
