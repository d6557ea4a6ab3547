// Code is cut at its atoms, constants into strings, and relocated data around the structures whose shape says
// where they end.
#include <algorithm>
#include <optional>

#include "analyzer/program/passes.h"

namespace tare {
namespace {

constexpr uint64_t shortest_text = 8;
constexpr uint64_t longest_padding = 32;

bool is_printable(uint8_t byte) {
  return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\t' || byte == '\r';
}

class DataCutter {
 public:
  DataCutter(const Program& program, const AddressSet& targets, const AddressSet& unwinder_slots,
             std::span<const AddressRange> structures)
      : program_(program),
        image_(*program.image),
        word_(image_.pointer_size),
        targets_(targets),
        unwinder_slots_(unwinder_slots),
        structures_(structures),
        slots_(image_) {
    for (const Relocation& relocation : image_.relocations) slots_.insert(relocation.address);
  }

  void cut(const Section& section, std::vector<Object>& objects) const {
    const uint64_t end = section.address + section.file_size;
    const bool is_got = section.name.starts_with(".got");
    uint64_t next = section.address;
    const auto add_unknown = [&](uint64_t up_to) {
      if (up_to > next) objects.push_back({next, up_to, Object::Kind::unknown});
    };
    for (uint64_t address = (next + word_ - 1) / word_ * word_; address + word_ <= end && address >= next;) {
      const auto object =
          is_got ? Object{address, address + word_, Object::Kind::structure} : structure_at(address);
      if (!object || object->end > end) {
        address += word_;
        continue;
      }
      add_unknown(address);
      objects.push_back(*object);
      address = next = object->end;
    }
    add_unknown(end);
  }

 private:
  std::optional<Object> structure_at(uint64_t address) const {
    const auto known = std::ranges::lower_bound(structures_, address, {}, &AddressRange::start);
    if (known != structures_.end() && known->start == address && known->end > address)
      return Object{address, known->end, Object::Kind::structure};
    if (is_caught_type(address)) return Object{address, address + word_, Object::Kind::other};
    if (is_vtable(address)) {
      const bool has_type = image_.relocation_at(address + word_) != nullptr;
      const uint64_t end = end_of_vtable(address);
      return Object{address, end, Object::Kind::structure, has_type || is_class_with_bases({address, end})};
    }
    if (!targets_.contains(address) || !is_type(address)) return std::nullopt;
    return Object{address, end_of_type(address), Object::Kind::structure};
  }

  // Nothing if the loader fills the word in.
  std::optional<int64_t> number_at(uint64_t address) const {
    const Bytes bytes = image_.bytes_at(address);
    if (bytes.size() < word_ || slots_.contains(address)) return std::nullopt;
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

  bool is_type(uint64_t address) const { return is_type_info(image_, address); }

  // The compiler gives each type that is caught a pointer of its own, so no variable reaches across one.
  bool is_caught_type(uint64_t address) const {
    if (!unwinder_slots_.contains(address)) return false;
    const auto type = target_at(address);
    return type ? is_type(*type) : is_import(address, "_ZTI");
  }

  // A zero, the type or another zero, and the methods. Code refers to the start, or the first method.
  bool is_vtable(uint64_t address) const {
    const uint64_t methods = address + 2 * word_;
    if (number_at(address) != 0 || !is_method(methods) ||
        (!targets_.contains(address) && !targets_.contains(methods)))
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
      if (!continues && (!is_method(next) || targets_.contains(next))) return next;
      next += continues ? 3 * word_ : word_;
    }
  }

  // With no type, rows of a table can pass for a vtable. They do not also have a second table for a base at
  // some words' distance, and a first method that installs them, as a destructor does.
  bool is_class_with_bases(AddressRange vtable) const {
    bool has_base = false;
    for (uint64_t at = vtable.start; at < vtable.end; at += word_) {
      const int64_t distance = number_at(at).value_or(0);
      has_base |= distance < 0 && distance % static_cast<int64_t>(word_) == 0;
    }
    const uint64_t methods = vtable.start + 2 * word_;
    const uint32_t first = has_base ? program_.function_at(target_at(methods).value_or(0)) : no_atom;
    return first != no_atom && std::ranges::any_of(program_.references_from(program_.range_of(first)),
                                                   [&](const Reference& each) {
                                                     return each.target == vtable.start ||
                                                            each.target == methods ||
                                                            target_at(each.target) == vtable.start;
                                                   });
  }

  // The types of its bases follow, with flags between them if there are several.
  uint64_t end_of_type(uint64_t start) const {
    constexpr uint64_t most_flag_bytes = 8;
    uint64_t end = start + 2 * word_;
    for (uint64_t next = end; next <= end + most_flag_bytes && !targets_.contains(next); next += word_) {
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
  const AddressSet& targets_;
  const AddressSet& unwinder_slots_;
  std::span<const AddressRange> structures_;
  AddressSet slots_;
};

// ICU's tables of Unicode take megabytes, and are reached from their start alone. They have a header, a
// count, and where each item's name and data are. This is the size up to the last item; 0 for anything else.
uint64_t size_of_icu_data(Bytes bytes) {
  constexpr uint64_t shortest_header = 24, entry_size = 8;
  if (bytes.size() < shortest_header || load<uint16_t>(bytes, 2) != 0x27da ||
      as_text(bytes).substr(12, 4) != "CmnD")
    return 0;
  const uint64_t contents = load<uint16_t>(bytes, 0);
  if (contents + 4 > bytes.size()) return 0;
  const uint64_t last_offset = contents + entry_size * load<uint32_t>(bytes, contents);
  if (last_offset + 4 > bytes.size()) return 0;
  const uint64_t size = contents + load<uint32_t>(bytes, last_offset);
  return size <= bytes.size() ? size : 0;
}

// A string counts as one if it is referred to, so is what follows it, and another string precedes it: that is
// how a linker's pool of literals looks, and how an array of structs or of fixed-size names does not.
void cut_constants(const Image& image, const Section& section, const AddressSet& targets,
                   std::vector<Object>& objects) {
  const uint64_t section_end = section.address + section.file_size;
  const Bytes bytes = image.bytes_of(section);
  const auto next_target = [&](uint64_t address) { return targets.next(address, section_end); };
  bool follows_text = false;
  for (uint64_t start = next_target(section.address); start < section_end;) {
    const Bytes rest = bytes.subspan(start - section.address);
    // Its C source puts a double before it, for the alignment.
    const uint64_t lead = rest.size() > sizeof(double) && load<uint64_t>(rest, 0) == 0 ? sizeof(double) : 0;
    if (const uint64_t size = lead + size_of_icu_data(rest.subspan(lead)); size > lead) {
      objects.push_back({start, start + size, Object::Kind::text});
      start = next_target(start + size);
      follows_text = false;
      continue;
    }
    const uint64_t length = std::ranges::find_if_not(rest, is_printable) - rest.begin();
    const uint64_t end = next_target(start + length + 1);
    const Bytes padding = rest.subspan(length, end - start - length);
    const bool is_text = length > 0 && !padding.empty() &&
                         std::ranges::count(padding, 0) == std::ssize(padding) &&
                         (padding.size() == 1 || (padding.size() <= longest_padding && end % 4 == 0));
    if (is_text) {
      const bool may_go = follows_text && length >= shortest_text;
      objects.push_back({start, end, may_go ? Object::Kind::text : Object::Kind::constants});
    } else {
      // References into a string, such as of its second half, start nothing.
      objects.push_back(
          {start, next_target(start + (length >= shortest_text ? length : 1)), Object::Kind::constants});
    }
    follows_text = is_text;
    start = objects.back().end;
  }
}

}  // namespace

// The vtable of one of the C++ runtime's own classes, then a mangled name.
bool is_type_info(const Image& image, uint64_t address) {
  const uint64_t word = image.pointer_size;
  const auto target_at = [&](uint64_t slot) {
    const Relocation* relocation = image.relocation_at(slot);
    return relocation == nullptr ? std::nullopt : relocation->target;
  };
  const Relocation* vtable = image.relocation_at(address);
  if (vtable == nullptr || !target_at(address + word)) return false;
  if (vtable->symbol != 0 && image.dynamic_symbols[vtable->symbol].name.starts_with("_ZTVN10__cxxabiv1"))
    return true;
  const auto own_type = vtable->target ? target_at(*vtable->target - word) : std::nullopt;
  const auto name = own_type ? target_at(*own_type + word) : std::nullopt;
  return name && c_string_at(image.bytes_at(*name), 0).starts_with("N10__cxxabiv1");
}

// What follows a function's end, unless it is padding, is code that nothing seems to call.
std::vector<Object> cut_code_into_objects(const Program& program) {
  std::vector<Object> objects;
  auto function = program.functions.begin();
  for (const uint32_t section : program.loaded_sections) {
    if (!program.image->sections[section].holds_code()) continue;
    for (uint32_t atom = program.first_atom[section]; atom < program.first_atom[section + 1]; ++atom) {
      const auto [start, end] = program.range_of(atom);
      while (function != program.functions.end() && function->start < start) ++function;
      const bool is_bounded =
          function != program.functions.end() && function->start == start && function->end <= end;
      if (is_bounded && !program.target->is_padding(
                            slice(program.bytes_of(atom), function->end - start, end - function->end))) {
        objects.push_back({start, function->end, Object::Kind::code});
        objects.push_back({function->end, end, Object::Kind::code, false});
      } else {
        objects.push_back({start, end, Object::Kind::code, is_bounded});
      }
    }
  }
  return objects;
}

void cut_data_into_objects(const Program& program, const AddressSet& targets,
                           const AddressSet& unwinder_slots, std::span<const AddressRange> structures,
                           std::vector<Object>& objects) {
  const DataCutter cutter(program, targets, unwinder_slots, structures);
  for (const Section& section : program.image->sections) {
    if (section.role != SectionRole::data || section.file_size == 0) continue;
    if (section.name == ".rodata") cut_constants(*program.image, section, targets, objects);
    if (section.name == ".data" || section.name.starts_with(".got") ||
        section.name.starts_with(".data.rel.ro"))
      cutter.cut(section, objects);
  }
}

}  // namespace tare
