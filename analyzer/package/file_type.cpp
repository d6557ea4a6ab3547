#include "analyzer/package/file_type.h"

#include <algorithm>

#include "analyzer/support/text.h"

namespace tare {
namespace {

using namespace std::string_view_literals;

struct Magic {
  std::string_view type;
  std::string_view bytes;
  size_t offset = 0;
};

constexpr Magic magics[] = {
    {"elf", "\177ELF"},
    {"dex", "dex\n0"},
    {"static-library", "!<arch>\n"},
    {"apple-binary", "\xcf\xfa\xed\xfe"},
    {"apple-binary", "\xce\xfa\xed\xfe"},
    {"apple-binary",
     "\xca\xfe\xba\xbe\0\0\0\1"sv},  // for one CPU or a few; a class file has its version here
    {"apple-binary", "\xca\xfe\xba\xbe\0\0\0\2"sv},
    {"apple-binary", "\xca\xfe\xba\xbe\0\0\0\3"sv},
    {"apple-binary", "\xca\xfe\xba\xbe\0\0\0\4"sv},
    {"class", "\xca\xfe\xba\xbe"},
    {"xml", "\3\0\x08\0"sv},
    {"resource-table", "\2\0\x0c\0"sv},
    {"png", "\x89PNG"},
    {"jpeg", "\xff\xd8\xff"},
    {"gif", "GIF8"},
    {"webp", "WEBPVP8", 8},
    {"avif", "ftypavif", 4},
    {"wav", "WAVEfmt", 8},
    {"ogg", "OggS"},
    {"mp3", "ID3"},
    {"font", "\0\1\0\0\0"sv},
    {"font", "OTTO"},
    {"font", "ttcf"},
    {"font", "wOF"},
    {lfs_pointer, "version https://git-lfs"},
    {"gguf", "GGUF"},
    {"ggml", "lmgg"},
    {"sqlite", "SQLite format 3"},
    {"hermes-bytecode", "\xc6\x1f\xbc\x03\xc1\x03\x19\x1f"},
};

// .NET assemblies are PE files too, and run on Android under Xamarin, MAUI and Unity.
std::string_view portable_executable_type(Bytes content) {
  if (content.size() < 0x40 || !as_text(content).starts_with("MZ")) return {};
  const uint64_t header = load<uint32_t>(content, 0x3c);
  if (header + 264 > content.size() || as_text(content).substr(header, 4) != "PE\0\0"sv) return {};
  const bool is_64_bit = load<uint16_t>(content, header + 24) == 0x20b;
  const uint64_t runtime_header = load<uint32_t>(content, header + (is_64_bit ? 248 : 232));
  return runtime_header != 0 ? "dotnet" : "windows-binary";
}

bool is_web_page(std::string_view text) {
  // The blanks, and the bytes of a byte order mark. PowerShell saves a download as UTF-16.
  const size_t start = text.substr(0, 256).find_first_not_of(" \t\r\n\xef\xbb\xbf\xff\xfe\0"sv);
  if (start == std::string_view::npos || text[start] != '<') return false;
  std::string head = lower_case(text.substr(start, 4096));
  std::erase(head, '\0');
  std::string_view rest = head;
  while (rest.starts_with("<?") || rest.starts_with("<!--")) {
    const std::string_view end = rest[1] == '?' ? "?>" : "-->";
    const size_t at = rest.find(end);
    if (at == std::string_view::npos) return false;
    rest = trim(rest.substr(at + end.size()));
  }
  return rest.starts_with("<!doctype html") || rest.starts_with("<html") || rest.starts_with("<head>");
}

std::string extension_of(std::string_view name) {
  const size_t dot = name.rfind('.');
  const std::string extension = lower_case(dot == std::string_view::npos ? "" : name.substr(dot + 1));
  const bool is_word = !extension.empty() && extension.size() <= 16 && is_plain_word(extension);
  // These stand only for files that have their magic, or that opened as archives.
  constexpr std::string_view reserved[] = {"dex", "class", "elf",  "apk", "aab",
                                           "aar", "apks",  "xapk", "jar", "zip"};
  return is_word && std::ranges::count(reserved, extension) == 0 ? extension : "other";
}

}  // namespace

std::string file_type(std::string_view name, Bytes content) {
  const std::string_view text = as_text(content);
  const std::string extension = extension_of(base_name(name));
  for (const Magic& magic : magics) {
    if (magic.offset > text.size() || !text.substr(magic.offset).starts_with(magic.bytes)) continue;
    // Small numbers open many other files.
    const bool is_weak = static_cast<uint8_t>(magic.bytes.front()) <= 3;
    if (!is_weak || extension == "other" || extension == "ttf" || extension == "arsc")
      return std::string(magic.type);
  }
  if (is_web_page(text)) return std::string(web_page);
  if (name.ends_with("resources.pb")) return "resource-table";
  const std::string_view executable = portable_executable_type(content);
  return executable.empty() ? extension : std::string(executable);
}

std::optional<std::string> describe_stray_file(Bytes bytes) {
  if (bytes.empty()) return "empty";
  const std::string start = lower_case(trim(as_text(bytes).substr(0, 256)));
  const std::string type = file_type("", bytes);
  if (type == lfs_pointer) return "a Git LFS pointer, not the file itself (run `git lfs pull`)";
  if (type == web_page) return "an HTML page, perhaps from a failed download";
  if (start.starts_with("\x1f\x8b")) return "gzip-compressed (unpack it first)";
  if (start.starts_with("!<arch>")) return "a static library (give the .so that it is linked into)";
  if (start.starts_with("\xcf\xfa\xed\xfe")) return "a Mach-O binary for macOS or iOS, not an ELF one";
  if (start.starts_with("mz\x90")) return "a Windows binary, not an ELF one";
  return std::nullopt;
}

}  // namespace tare
