# The small libraries that tare links, as static ones. Most have no CMake build that suits, and need none.
cmake_minimum_required(VERSION 3.22)
project(tare-libraries C CXX)

function(library name folder)
  cmake_parse_arguments(PARSE_ARGV 2 of "" "" "SOURCES;HEADERS;DEFINITIONS")
  list(TRANSFORM of_SOURCES PREPEND ${SOURCES}/${folder}/)
  list(TRANSFORM of_HEADERS PREPEND ${SOURCES}/${folder}/)
  file(GLOB files ${of_SOURCES})
  add_library(${name} STATIC ${files})
  target_include_directories(${name} PRIVATE ${SOURCES}/${folder} ${SOURCES}/${folder}/include)
  target_compile_definitions(${name} PRIVATE ${of_DEFINITIONS})
  install(TARGETS ${name})
  install(FILES ${of_HEADERS} TYPE INCLUDE)
endfunction()

library(z zlib SOURCES adler32.c compress.c crc32.c deflate.c inf*.c trees.c uncompr.c zutil.c HEADERS zlib.h zconf.h
        DEFINITIONS fdopen=fdopen) # or it takes macOS for the classic Mac OS
library(bz2 bzip2 SOURCES blocksort.c bzlib.c *compress.c crctable.c huffman.c randtable.c HEADERS bzlib.h)
library(lz4 lz4/lib SOURCES *.c HEADERS lz4.h lz4hc.h)
library(zstd zstd/lib SOURCES common/*.c *compress/*.c HEADERS zstd.h zstd_errors.h DEFINITIONS ZSTD_DISABLE_ASM)
# Its kernels for ARM's extensions ask for a CPU in a way that later Clangs refuse.
library(deflate libdeflate SOURCES lib/*.c lib/x86/*.c HEADERS libdeflate.h
        DEFINITIONS LIB_ARM_CRC32_IMPL_H LIB_ARM_ADLER32_IMPL_H)
library(pugixml pugixml/src SOURCES *.cpp HEADERS pugixml.hpp pugiconfig.hpp)
library(fmt fmt SOURCES src/format.cc)
library(capstone capstone SOURCES *.c arch/AArch64/*.c arch/ARM/*.c arch/X86/*.c
        DEFINITIONS CAPSTONE_HAS_ARM64 CAPSTONE_HAS_ARM CAPSTONE_HAS_X86 CAPSTONE_USE_SYS_DYN_MEM)
install(DIRECTORY ${SOURCES}/fmt/include/fmt ${SOURCES}/capstone/include/capstone TYPE INCLUDE)

# libarchive's own configuration crashes CMake 3.25 for Windows, and takes minutes to find what every system has.
set(has CTYPE_H ERRNO_H FCNTL_H INTTYPES_H LIMITS_H LOCALE_H SIGNAL_H STDARG_H STDINT_H STDLIB_H STRING_H SYS_STAT_H SYS_TYPES_H
        TIME_H UNISTD_H WCHAR_H EILSEQ MBRTOWC MEMMOVE SETLOCALE STRCHR STRDUP STRERROR WCRTOMB WCSCPY WCSLEN WMEMCMP WMEMCPY
        WMEMMOVE DECL_INT32_MAX DECL_INT32_MIN DECL_INT64_MAX DECL_INT64_MIN DECL_INTMAX_MAX DECL_INTMAX_MIN DECL_SIZE_MAX
        DECL_SSIZE_MAX DECL_UINT32_MAX DECL_UINT64_MAX DECL_UINTMAX_MAX
        BZLIB_H LZ4_H LIBLZ4 LZMA_H LIBLZMA ZLIB_H ZSTD_H LIBZSTD)
if(WIN32)
  list(APPEND has IO_H PROCESS_H WINCRYPT_H WINDOWS_H)
else()
  list(APPEND has ARC4RANDOM_BUF LANGINFO_H NL_LANGINFO SYS_TIME_H SYS_WAIT_H)
endif()
list(TRANSFORM has REPLACE "(.+)" "#define HAVE_\\1 1\n")
if(WIN32)
  list(APPEND has "#define uid_t short\n#define gid_t short\n#define id_t short\n")
endif()
string(JOIN "" has ${has})
file(CONFIGURE OUTPUT config.h CONTENT "${has}")
library(archive libarchive/libarchive
        SOURCES archive_acl.c archive_check_magic.c archive_cmdline.c archive_entry*.c archive_ppmd7.c archive_random.c archive_read.c
                archive_read_open_memory.c archive_read_support_filter_*.c archive_read_support_format_7zip.c
                archive_read_support_format_empty.c archive_read_support_format_raw.c archive_read_support_format_tar.c
                archive_string*.c archive_util.c archive_virtual.c archive_windows.c filter_fork*.c xxhash.c
        HEADERS archive.h archive_entry.h DEFINITIONS HAVE_CONFIG_H LIBARCHIVE_STATIC LZMA_API_STATIC)
target_include_directories(archive PRIVATE ${PROJECT_BINARY_DIR} ${SOURCES}/bzip2 ${SOURCES}/lz4/lib ${SOURCES}/xz/src/liblzma/api
                                           ${SOURCES}/zlib ${SOURCES}/zstd/lib)
