#pragma once

#include <optional>
#include <vector>

#include "analyzer/elf/loader_view.h"

namespace tare {

bool is_big_endian(const Image& image);

// What the section headers add to a symbol table.
struct SymbolSections {
  // Per section, the address from which its symbols count; none if it is never loaded.
  std::vector<std::optional<uint64_t>> bases;
  Bytes large_indices;  // .symtab_shndx, in a file of more than 65,279 sections
};

// The entries of a symbol table; `table` and `names` are parts of image.file.
std::vector<Symbol> read_symbols(const Image& image, Bytes table, Bytes names,
                                 const SymbolSections& sections = {});

// The bytes of the dynamic symbol table. The dynamic table gives only its start: the count comes from a hash
// table.
Bytes find_dynamic_symbols(const Image& image, const LoaderView& loader);

// Fills in Image::versions, and each dynamic symbol's. Throws Error.
void read_symbol_versions(Image& image, const LoaderView& loader, Bytes names);

}  // namespace tare
