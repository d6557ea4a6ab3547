// A plain model is found wherever it lies, so one can hide only if it was transformed. No cipher or packer
// makes weights less varied than they were, and an encoding turns them into text with no words. A file of no
// known format that looks like either is opaque.
#include "analyzer/package/opaque_file.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "analyzer/package/file_type.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

using namespace std::string_view_literals;

// Beside those that file_type() knows.
struct Signature {
  std::string_view bytes;
  size_t offset = 0;
};
constexpr Signature ordinary_signatures[] = {
    // Sound and video
    {"RIFF"},
    {"FORM"},
    {"ftyp", 4},
    {"moov", 4},
    {"mdat", 4},
    {"fLaC"},
    {"MThd"},
    {"#!AMR"},
    {"caff"},
    {"\x1a\x45\xdf\xa3"},
    {"FLV\1"},
    {"FSB5"},
    {"BKHD"},
    {"Extended Module"},
    // Pictures, textures, meshes and animations
    {"II*\0"sv},
    {"MM\0*"sv},
    {"\0\0\1\0"sv},
    {"8BPS"},
    {"\0\0\0\x0cJXL"sv},
    {"\0\0\0\x0cjP "sv},
    {"\xabKTX"},
    {"DDS "},
    {"PKM "},
    {"PVR\3"},
    {"\x13\xab\xa1\x5c"},
    {"#?RADIANCE"},
    {"\x76\x2f\x31\x01"},
    {"glTF"},
    {"Kaydara FBX"},
    {"RIVE"},
    {"\3\2\x23\7"},
    // Fonts and documents
    {"\0\1\0\0\0"sv},
    {"true\0"sv},
    {"%PDF"},
    {"\xde\x12\x04\x95"},
    // Databases and tables: Realm, LMDB, ICU, time zones, Java's key stores
    {"T-DB", 16},
    {"\xde\xc0\xef\xbe", 16},
    {"\xda\x27", 2},
    {"TZif"},
    {"tzdata"},
    {"\1\0\4TZDB"sv},
    {"\xfe\xed\xfe\xed"},
    // Code: WebAssembly, Dart, IL2CPP, Lua, Android's profiles
    {"\0asm"sv},
    {"\x90\xab\xcd\xef"},
    {"\xf5\xf5\xdc\xdc"},
    {"\xaf\x1b\xb1\xfa"},
    {"\x1bLua"},
    {"\x1bLJ"},
    {"pro\0"sv},
    {"prm\0"sv},
    // Weights and vocabularies that are not a graph of ops: NumPy, FlatTensor, SentencePiece
    {"\x93NUMPY"},
    {"FT01", 4},
    {"<unk>", 4},
    {"<pad>", 4},
};

// These start with too few fixed bits to count without the name that goes with them.
struct WeakSignature {
  std::string_view extension;
  uint16_t first_bytes;
  uint16_t mask = 0xffff;
};
constexpr WeakSignature weak_signatures[] = {
    {"mp3", 0xffe0, 0xffe0}, {"aac", 0xfff0, 0xfff0}, {"ac3", 0x0b77}, {"ts", 0x4700, 0xff00},
    {"mpg", 0x0000},         {"bmp", 0x424d},         {"jxl", 0xff0a}, {"der", 0x3082},
    {"p12", 0x3082},         {"pfx", 0x3082},         {"bks", 0x0000}, {"rsa", 0x3082},
};

bool has_known_format(std::string_view extension, Bytes content) {
  const std::string_view text = as_text(content);
  const auto is_there = [&](const Signature& each) {
    return each.offset < text.size() && text.substr(each.offset).starts_with(each.bytes);
  };
  const auto fits = [&](const WeakSignature& each) {
    return each.extension == extension && ((content[0] << 8 | content[1]) & each.mask) == each.first_bytes;
  };
  return file_type("", content) != "other" || std::ranges::any_of(ordinary_signatures, is_there) ||
         std::ranges::any_of(weak_signatures, fits);
}

bool is_plain_text(std::string_view text) {
  return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
         std::ranges::none_of(text, [](uint8_t byte) { return byte < '\t'; });
}

// Base64 or hexadecimal. A list of words has the same letters, on short lines.
bool is_encoded(std::string_view text) {
  constexpr size_t shortest_line = 48;
  const auto is_digit = [](uint8_t byte) {
    return std::isalnum(byte) != 0 || "+/-_=\r\n"sv.find(static_cast<char>(byte)) != std::string_view::npos;
  };
  return std::ranges::all_of(text, is_digit) && std::ranges::count(text, '\n') * shortest_line < text.size();
}

double bits_per_byte(Bytes block) {
  std::array<uint32_t, 256> counts{};
  for (const uint8_t byte : block) ++counts[byte];
  double bits = 0;
  for (const uint32_t count : counts) {
    const double share = static_cast<double>(count) / static_cast<double>(block.size());
    if (count != 0) bits -= share * std::log2(share);
  }
  return bits;
}

// Float and quantised weights have 6 to 7.5 bits in a byte; tables, indices and text have fewer.
bool has_enough_varied_bytes(Bytes content) {
  constexpr size_t block = 4000;
  uint64_t varied = 0;
  for (size_t at = 0; at + block <= content.size() && varied < smallest_hidden_model; at += block)
    varied += bits_per_byte(content.subspan(at, block)) > 5.8 ? block : 0;
  return varied >= smallest_hidden_model;
}

}  // namespace

bool is_opaque(std::string_view path, Bytes content) {
  constexpr size_t smallest_model = 100;
  const std::string name = lower_case(base_name(path));
  const std::string_view extension = std::string_view(name).substr(name.rfind('.') + 1);
  const bool is_named_so = is_one_of(extension, {"enc", "encrypted", "aes", "crypt", "xor", "b64"}) ||
                           name.find("model") != std::string::npos;
  if (content.size() < (is_named_so ? smallest_model : smallest_hidden_model)) return false;
  if (has_known_format(extension, content)) return false;
  const std::string_view text = as_text(content);
  if (is_plain_text(text)) return is_encoded(text);
  return is_named_so || has_enough_varied_bytes(content);
}

}  // namespace tare
