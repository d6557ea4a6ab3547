#include "slimmer/prune/pieces.h"

#include <algorithm>
#include <optional>

namespace tare {
namespace {

constexpr uint64_t shortest_text = 8;
constexpr uint64_t longest_padding = 32;

bool is_printable(uint8_t byte) {
  return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\t' || byte == '\r';
}

class DataCutter {
 public:
  DataCutter(const Program& program, std::span<const uint64_t> mentioned,
             std::span<const uint64_t> registrations)
      : program_(program),
        image_(*program.image),
        word_(image_.pointer_size),
        mentioned_(mentioned),
        registrations_(registrations) {}

  std::optional<Piece> object_at(uint64_t address) const {
    constexpr uint64_t kernel_functions = 4;
    if (std::ranges::binary_search(registrations_, address))
      return Piece{address, address + kernel_functions * word_, Piece::Kind::object};
    if (is_vtable(address)) {
      const bool has_type = image_.relocation_at(address + word_) != nullptr;
      return Piece{address, end_of_vtable(address), Piece::Kind::object, has_type};
    }
    if (!is_mentioned(address) || !is_type(address)) return std::nullopt;
    return Piece{address, end_of_type(address), Piece::Kind::object};
  }

 private:
  bool is_mentioned(uint64_t address) const { return std::ranges::binary_search(mentioned_, address); }

  // Nothing if the loader fills the word in.
  std::optional<int64_t> number_at(uint64_t address) const {
    const Bytes bytes = image_.bytes_at(address);
    if (bytes.size() < word_ || image_.relocation_at(address) != nullptr) return std::nullopt;
    return word_ == 8 ? load<int64_t>(bytes, 0) : load<int32_t>(bytes, 0);
  }

  std::optional<uint64_t> target_at(uint64_t address) const {
    const Relocation* relocation = image_.relocation_at(address);
    return relocation == nullptr ? std::nullopt : relocation->target;
  }

  bool is_import(uint64_t address, std::string_view prefix) const {
    const Relocation* relocation = image_.relocation_at(address);
    return relocation != nullptr && relocation->symbol != 0 &&
           image_.dynamic_symbols[relocation->symbol].name.starts_with(prefix);
  }

  bool is_method(uint64_t address) const {
    const auto target = target_at(address);
    return target ? program_.is_code_at(*target) : is_import(address, "_");
  }

  // A std::type_info: the vtable of one of the C++ runtime's own classes, then a mangled name.
  bool is_type(uint64_t address) const {
    const auto name_of = [&](uint64_t type) {
      const auto name = target_at(type + word_);
      return name ? c_string_at(image_.bytes_at(*name), 0) : std::string_view();
    };
    if (!target_at(address + word_)) return false;
    if (is_import(address, "_ZTVN10__cxxabiv1")) return true;
    const auto vtable = target_at(address);
    const auto own_type = vtable ? target_at(*vtable - word_) : std::nullopt;
    return own_type && name_of(*own_type).starts_with("N10__cxxabiv1");
  }

  // A zero, the type or another zero, and the methods. Code mentions the start, or the first method.
  bool is_vtable(uint64_t address) const {
    const uint64_t methods = address + 2 * word_;
    if (number_at(address) != 0 || !is_method(methods) || (!is_mentioned(address) && !is_mentioned(methods)))
      return false;
    const auto type = target_at(address + word_);
    return type ? is_type(*type) : number_at(address + word_) == 0;
  }

  // A class with several bases has more tables after the first, each with a negative number and the same
  // type.
  uint64_t end_of_vtable(uint64_t start) const {
    const auto type = target_at(start + word_);
    for (uint64_t next = start + 3 * word_;;) {
      const bool continues =
          number_at(next).value_or(0) < 0 && target_at(next + word_) == type && is_method(next + 2 * word_);
      if (!continues && (!is_method(next) || is_mentioned(next))) return next;
      next += continues ? 3 * word_ : word_;
    }
  }

  // The types of its bases follow, with flags between them if there are several.
  uint64_t end_of_type(uint64_t start) const {
    constexpr uint64_t most_flag_bytes = 8;
    uint64_t end = start + 2 * word_;
    for (uint64_t next = end; next <= end + most_flag_bytes && !is_mentioned(next); next += word_) {
      if (next == end && number_at(next) == 0 && is_vtable(next)) break;
      if (number_at(next)) continue;
      const auto base = target_at(next);
      if (!(base ? is_type(*base) : is_import(next, "_ZTI")) || is_vtable(next - word_)) break;
      end = next + word_;
    }
    return end;
  }

  const Program& program_;
  const Image& image_;
  uint64_t word_;
  std::span<const uint64_t> mentioned_;
  std::span<const uint64_t> registrations_;
};

}  // namespace

// What follows a function's end, unless it is padding, is code that nothing seems to call.
std::vector<Piece> cut_code(const Program& program, const std::vector<AddressRange>& functions) {
  const CodeReader& reader = reader_for(program.image->cpu);
  std::vector<Piece> pieces;
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    if (!program.is_code(atom) || program.file_size_of(atom) == 0) continue;
    Piece piece{program.address_of(atom), program.address_of(atom) + program.atoms[atom].size,
                Piece::Kind::code};
    const auto function = std::ranges::lower_bound(functions, piece.start, {}, &AddressRange::start);
    piece.is_bounded =
        function != functions.end() && function->start == piece.start && function->end <= piece.end;
    if (piece.is_bounded && !reader.is_padding(program.bytes_of(atom).subspan(function->end - piece.start))) {
      pieces.push_back({piece.start, function->end, Piece::Kind::code});
      piece = {function->end, piece.end, Piece::Kind::code, false};
    }
    pieces.push_back(piece);
  }
  return pieces;
}

// A string counts as one if it is mentioned, so is what follows it, and another string precedes it: that is
// how a linker's pool of literals looks, and how an array of structs or of fixed-size names does not.
void cut_constants(const Image& image, const Section& section, std::span<const uint64_t> mentioned,
                   std::vector<Piece>& pieces) {
  const uint64_t section_end = section.address + section.file_size;
  const Bytes bytes = image.bytes_of(section);
  const auto next_mention = [&](uint64_t address) {
    const auto found = std::ranges::lower_bound(mentioned, address);
    return found == mentioned.end() ? section_end : std::min(*found, section_end);
  };
  bool follows_text = false;
  for (uint64_t start = next_mention(section.address); start < section_end;) {
    const Bytes rest = bytes.subspan(start - section.address);
    const uint64_t length = std::ranges::find_if_not(rest, is_printable) - rest.begin();
    const uint64_t end = next_mention(start + length + 1);
    const Bytes padding = rest.subspan(length, end - start - length);
    const bool is_text = length > 0 && !padding.empty() &&
                         std::ranges::count(padding, 0) == std::ssize(padding) &&
                         (padding.size() == 1 || (padding.size() <= longest_padding && end % 4 == 0));
    if (is_text) {
      const bool may_go = follows_text && length >= shortest_text;
      pieces.push_back({start, end, may_go ? Piece::Kind::text : Piece::Kind::constants});
    } else {
      // Mentions inside a string, such as of its second half, start nothing.
      pieces.push_back(
          {start, next_mention(start + (length >= shortest_text ? length : 1)), Piece::Kind::constants});
    }
    follows_text = is_text;
    start = pieces.back().end;
  }
}

void cut_relocated_data(const Program& program, const Section& section, std::span<const uint64_t> mentioned,
                        std::span<const uint64_t> registrations, std::vector<Piece>& pieces) {
  const uint64_t word = program.image->pointer_size;
  const uint64_t end = section.address + section.file_size;
  const DataCutter cutter(program, mentioned, registrations);
  uint64_t next = section.address;
  const auto add_unknown = [&](uint64_t up_to) {
    if (up_to > next) pieces.push_back({next, up_to, Piece::Kind::unknown});
  };
  for (uint64_t address = (next + word - 1) / word * word; address + word <= end;) {
    const auto object = section.name == ".got" ? Piece{address, address + word, Piece::Kind::object}
                                               : cutter.object_at(address);
    if (!object || object->end > end) {
      address += word;
      continue;
    }
    add_unknown(address);
    pieces.push_back(*object);
    address = next = object->end;
  }
  add_unknown(end);
}

}  // namespace tare
