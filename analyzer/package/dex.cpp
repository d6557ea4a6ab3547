// A class owns what would leave the file with it: its definition and name, the ids of its members, and their
// code, debug information, annotations and initial values. R8 lets classes share such items, so each goes to
// the first class that claims it. Strings and the ids of what is defined elsewhere belong to no class.
// From version 41 on, a file is a container of several headers, whose offsets all count from its start.
#include <set>
#include <vector>

#include "analyzer/package/dex_calls.h"
#include "analyzer/package/java_code.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

constexpr int first_container_version = 41;

// One of the header's tables of fixed-size rows.
struct Table {
  uint64_t count = 0;
  uint64_t offset = 0;
  uint64_t row_size = 0;

  uint64_t row(uint64_t index) const {
    if (index >= count) throw Error("an index lies outside its table");
    return offset + index * row_size;
  }
};

void skip_ulebs(Reader& reader, uint64_t count) {
  for (; count > 0; --count) reader.read_uleb128();
}

void skip_value(Reader& reader, int depth);

void skip_array(Reader& reader, int depth) {
  for (uint64_t count = reader.read_uleb128(); count > 0; --count) skip_value(reader, depth);
}

void skip_annotation(Reader& reader, int depth) {
  reader.read_uleb128();  // its type
  for (uint64_t count = reader.read_uleb128(); count > 0; --count) {
    reader.read_uleb128();  // the element's name
    skip_value(reader, depth);
  }
}

void skip_value(Reader& reader, int depth) {
  enum : uint8_t { array = 0x1c, annotation = 0x1d, null = 0x1e, boolean = 0x1f };
  if (depth > 256) throw Error("its annotations nest too deeply");
  const auto head = reader.read<uint8_t>();
  switch (head & 0x1f) {
    case array: return skip_array(reader, depth + 1);
    case annotation: return skip_annotation(reader, depth + 1);
    case null:
    case boolean: return;
    default: reader.skip((head >> 5) + 1);
  }
}

void skip_debug_information(Reader& reader) {
  constexpr uint8_t operands[] = {0, 1, 1, 3, 4, 1, 1, 0, 0, 1};  // by opcode; the higher ones have none
  reader.read_uleb128();                                          // the first line
  skip_ulebs(reader, reader.read_uleb128());                      // the parameters' names
  while (const auto opcode = reader.read<uint8_t>()) {
    if (opcode < std::size(operands)) skip_ulebs(reader, operands[opcode]);
  }
}

void skip_code(Reader& reader) {
  reader.skip(6);  // register counts
  const uint64_t tries = reader.read<uint16_t>();
  reader.skip(4);  // where its debug information is
  const uint64_t units = reader.read<uint32_t>();
  reader.skip(2 * units);
  if (tries == 0) return;
  reader.skip(units % 2 * 2 + 8 * tries);
  for (uint64_t handlers = reader.read_uleb128(); handlers > 0; --handlers) {
    // A type and an address for each catch. A count of 0 or less adds the address of a catch-all.
    const int64_t catches = static_cast<int32_t>(reader.read_sleb128());
    skip_ulebs(reader, catches > 0 ? 2 * catches : 1 - 2 * catches);
  }
}

class DexReader {
 public:
  explicit DexReader(Bytes file) : file_(file), is_claimed_(file.size()) {}

  JavaCode read(int version) {
    code_.dex_version = version;
    std::vector<uint64_t> headers = {0};
    while (version >= first_container_version) {
      const uint64_t size = word(headers.back() + 0x20);
      if (size < 0x78) throw Error("a header states too small a size");
      if (headers.back() + size >= word(0x70)) break;
      headers.push_back(headers.back() + size);
    }
    // Classes go first, so that their names are not taken for shared strings.
    for (const uint64_t header : headers) read_classes(header);
    for (const uint64_t header : headers) read_shared_tables(header);
    if (claimed_ < file_.size()) code_.packages["[headers and padding]"].bytes = file_.size() - claimed_;
    std::erase_if(code_.packages, [](const auto& row) { return row.second.bytes == 0; });
    std::ranges::sort(code_.class_hashes);
    return std::move(code_);
  }

 private:
  uint64_t word(uint64_t offset) const { return load<uint32_t>(file_, offset); }

  Table table(uint64_t field, uint64_t row_size) {
    const Table result{word(field), word(field + 4), row_size};
    slice(file_, result.offset, result.count * row_size);
    return result;
  }

  // Gives the item at `offset`, which `skip` reads to its end, to the current owner. False if there is
  // none, or it has an owner. So no item is read twice, whatever the file says.
  template <typename Skip>
  bool claim(uint64_t offset, Skip skip) {
    if (offset >= file_.size()) throw Error("an offset lies past its end");
    if (offset == 0 || is_claimed_[offset]) return false;
    is_claimed_[offset] = true;
    Reader reader(file_, offset);
    skip(reader);
    owner_->bytes += reader.position() - offset;
    claimed_ += reader.position() - offset;
    if (claimed_ > file_.size()) throw Error("its parts overlap");
    return true;
  }

  bool claim_row(const Table& rows, uint64_t index) {
    return claim(rows.row(index), [&](Reader& reader) { reader.skip(rows.row_size); });
  }

  bool claim_list(uint64_t offset, uint64_t item_size) {
    return claim(offset, [&](Reader& reader) { reader.skip(item_size * reader.read<uint32_t>()); });
  }

  void claim_string(const Table& strings, uint64_t index) {
    claim_row(strings, index);
    claim(word(strings.row(index)), [](Reader& reader) {
      reader.read_uleb128();
      reader.read_c_string();
    });
  }

  void claim_annotation_set(uint64_t set) {
    if (!claim_list(set, 4)) return;
    for (uint64_t i = 0; i < word(set); ++i) {
      claim(word(set + 4 + 4 * i), [](Reader& reader) {
        reader.skip(1);  // its visibility
        skip_annotation(reader, 0);
      });
    }
  }

  void claim_annotations(uint64_t directory) {
    if (directory == 0) return;
    const uint64_t members = word(directory + 4) + word(directory + 8);
    const uint64_t rows = members + word(directory + 12);
    if (!claim(directory, [&](Reader& reader) { reader.skip(16 + 8 * rows); })) return;
    claim_annotation_set(word(directory));
    for (uint64_t row = 0; row < rows; ++row) {
      const uint64_t target = word(directory + 20 + 8 * row);
      if (row < members) {
        claim_annotation_set(target);
      } else if (claim_list(target, 4)) {  // a set for each parameter
        for (uint64_t i = 0; i < word(target); ++i) claim_annotation_set(word(target + 4 + 4 * i));
      }
    }
  }

  // The tables of one header.
  struct Ids {
    Table strings, types, fields, methods;
  };

  // Cut off where it is too long to be of use.
  std::string_view short_string(const Ids& ids, uint64_t index) const {
    Reader reader(file_, word(ids.strings.row(index)));
    reader.read_uleb128();
    const std::string_view text = as_text(file_.subspan(reader.position())).substr(0, longest_java_name + 3);
    return text.substr(0, text.find('\0'));
  }

  // "a/b/C", from "La/b/C;". An array keeps its brackets.
  std::string_view class_name(const Ids& ids, uint64_t type) const {
    const std::string_view descriptor = short_string(ids, word(ids.types.row(type)));
    return descriptor.starts_with('L') ? descriptor.substr(1, descriptor.size() - 2) : descriptor;
  }

  // Obfuscators put junk where it never runs, which does not make the file a damaged one.
  void read_calls(const Ids& ids, std::string_view caller, uint64_t code) {
    for (const uint16_t id : invoked_methods(slice(file_, code + 16, 2 * word(code + 12)))) {
      if (id >= ids.methods.count) continue;
      const uint64_t method = ids.methods.row(id);
      code_.add_call(caller, class_name(ids, load<uint16_t>(file_, method)),
                     short_string(ids, word(method + 4)));
    }
  }

  // Four lists: static and instance fields, direct and virtual methods. Ids are steps from the one before.
  void read_members(Reader& reader, const Ids& ids, std::string_view name) {
    uint64_t counts[4];
    for (uint64_t& count : counts) count = reader.read_uleb128();
    for (int list = 0; list < 4; ++list) {
      const bool is_method = list >= 2;
      (is_method ? owner_->methods : owner_->fields) += counts[list];
      for (uint64_t i = 0, id = 0; i < counts[list]; ++i) {
        id += reader.read_uleb128();
        claim_row(is_method ? ids.methods : ids.fields, id);
        reader.read_uleb128();  // access flags
        const uint64_t code = is_method ? reader.read_uleb128() : 0;
        if (!claim(code, skip_code)) continue;
        claim(word(code + 8), skip_debug_information);
        read_calls(ids, name, code);
      }
    }
  }

  void read_classes(uint64_t header) {
    const Table strings = table(header + 0x38, 4);
    const Table types = table(header + 0x40, 4);
    const Table fields = table(header + 0x50, 8);
    const Table methods = table(header + 0x58, 8);
    const Table classes = table(header + 0x60, 32);
    const Ids ids{strings, types, fields, methods};
    code_.field_references += fields.count;
    code_.method_references += methods.count;
    for (uint64_t i = 0; i < classes.count; ++i) {
      const uint64_t definition = classes.row(i);
      const uint64_t name = word(types.row(word(definition)));
      Reader descriptor(file_, word(strings.row(name)));
      descriptor.read_uleb128();
      if (descriptor.read<char>() != 'L') throw Error("a class has no class's name");
      owner_ = &code_.packages[package_of_class(descriptor.read_c_string())];
      if (!claim_row(classes, i) || !claim_row(types, word(definition)))
        throw Error("it defines a class twice");
      ++owner_->classes;
      code_.class_hashes.push_back(std::hash<std::string_view>()(class_name(ids, word(definition))));
      claim_string(strings, name);
      claim_list(word(definition + 12), 2);  // interfaces
      claim_annotations(word(definition + 20));
      claim(word(definition + 24),
            [&](Reader& reader) { read_members(reader, ids, class_name(ids, word(definition))); });
      claim(word(definition + 28), [](Reader& reader) { skip_array(reader, 0); });
    }
  }

  void read_shared_tables(uint64_t header) {
    const Table strings = table(header + 0x38, 4);
    const Table prototypes = table(header + 0x48, 12);
    const Table references[] = {table(header + 0x40, 4), prototypes, table(header + 0x50, 8),
                                table(header + 0x58, 8)};
    owner_ = &code_.packages["[strings]"];
    if (is_new(strings)) {
      for (uint64_t i = 0; i < strings.count; ++i) claim_string(strings, i);
    }
    owner_ = &code_.packages["[references and signatures]"];
    for (const Table& rows : references) {
      if (!is_new(rows)) continue;
      for (uint64_t i = 0; i < rows.count; ++i) {
        claim_row(rows, i);
        if (rows.row_size == prototypes.row_size) claim_list(word(rows.row(i) + 8), 2);
      }
    }
  }

  // The headers of a container share tables. Those that they do not share must fit in the file together.
  bool is_new(const Table& rows) {
    if (!walked_.emplace(rows.offset, rows.count).second) return false;
    walked_rows_ += rows.count;
    if (walked_rows_ > file_.size()) throw Error("its tables overlap");
    return true;
  }

  Bytes file_;
  JavaCode code_;
  JavaCounts* owner_ = nullptr;
  std::vector<bool> is_claimed_;  // by an item's first byte
  uint64_t claimed_ = 0;
  std::set<std::pair<uint64_t, uint64_t>> walked_;
  uint64_t walked_rows_ = 0;
};

}  // namespace

JavaCode read_dex(Bytes file) {
  const std::string_view digits = as_text(slice(file, 4, 3));
  for (const int version : {35, 36, 37, 38, 39, 40, first_container_version}) {
    if (digits != fmt::format("{:03}", version)) continue;
    try {
      return DexReader(file).read(version);
    } catch (const Error& error) {
      throw Error("a damaged DEX file: {}", error.what());
    }
  }
  throw Error("a DEX file of unknown version {}", digits);
}

}  // namespace tare
