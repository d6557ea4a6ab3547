// Reads a file the way the loader does, from the program headers and the dynamic table, so that a library
// that runs can always be read. Section headers add names and .symtab when they are there.
#include <llvm/Object/ELF.h>

#include "analyzer/elf/image.h"
#include "analyzer/elf/relocations.h"
#include "analyzer/elf/sections.h"
#include "analyzer/elf/symbols.h"
#include "analyzer/elf/unwind.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

namespace elf = llvm::ELF;

// No device maps this much, and sums of such sizes still fit in JSON's numbers.
constexpr uint64_t most_memory = uint64_t{1} << 36;

template <typename Value>
Value checked(llvm::Expected<Value> result, std::string_view problem) {
  if (result) return std::move(*result);
  llvm::consumeError(result.takeError());
  throw Error("{}", problem);
}

// Runs one optional step; its failure costs only that part.
template <typename Step>
void attempt(Image& image, std::string_view part, Step step) {
  try {
    step();
  } catch (const Error& error) {
    image.damage.push_back(fmt::format("its {} cannot be read: {}", part, error.what()));
  }
}

void identify_cpu(Image& image, unsigned machine, unsigned flags) {
  const bool is_64_bit = image.pointer_size == 8;
  const auto set = [&](Cpu cpu, std::string abi) { image.cpu = cpu, image.abi = std::move(abi); };
  const std::string name = llvm::StringRef(elf::convertEMachineToArchName(machine)).lower();
  if (is_big_endian(image)) {
    set(Cpu::other, name + "-big-endian");
  } else if (machine == elf::EM_AARCH64 && is_64_bit) {
    set(Cpu::arm64, "arm64-v8a");
  } else if (machine == elf::EM_X86_64 && is_64_bit) {
    set(Cpu::x86_64, "x86_64");
  } else if (machine == elf::EM_ARM) {
    set(Cpu::arm, (flags & elf::EF_ARM_ABI_FLOAT_HARD) != 0 ? "armhf" : "armeabi-v7a");
  } else if (machine == elf::EM_386) {
    set(Cpu::x86, "x86");
  } else if (machine == elf::EM_RISCV || machine == elf::EM_MIPS) {
    set(Cpu::other, std::string(machine == elf::EM_RISCV ? "riscv" : "mips") + (is_64_bit ? "64" : ""));
  } else {
    set(Cpu::other, name);
  }
}

void read_build_id(Image& image, Bytes notes) {
  const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
  for (uint64_t offset = 0; offset + sizeof(elf::Elf32_Nhdr) <= notes.size();) {
    const auto note = load<elf::Elf32_Nhdr>(notes, offset);
    const uint64_t content = offset + sizeof note + padded(note.n_namesz);
    if (content + note.n_descsz > notes.size()) return;
    if (note.n_type == elf::NT_GNU_BUILD_ID && c_string_at(notes, offset + sizeof note) == "GNU") {
      image.build_id.clear();
      for (const uint8_t byte : notes.subspan(content, note.n_descsz))
        image.build_id += fmt::format("{:02x}", byte);
    }
    offset = content + padded(note.n_descsz);
  }
}

template <typename Layout>
LoaderView read_program_headers(Image& image, const llvm::object::ELFFile<Layout>& file) {
  const Bytes bytes = image.file.bytes;
  LoaderView loader;
  if (file.getHeader().e_phoff % image.pointer_size != 0) throw Error("its program headers are misaligned");
  for (const auto& header : checked(file.program_headers(), "truncated: its program headers are cut off")) {
    const Extent extent{header.p_filesz == 0 ? 0 : uint64_t{header.p_offset}, header.p_filesz};
    const bool is_inside = extent.offset <= bytes.size() && extent.size <= bytes.size() - extent.offset;
    if (header.p_type == elf::PT_LOAD) {
      if (!is_inside) {
        throw Error("truncated: the library's segments need {} bytes, but it has {}",
                    extent.offset + extent.size, bytes.size());
      }
      if (header.p_memsz > most_memory)
        throw Error("a segment claims {} bytes of memory", uint64_t{header.p_memsz});
      image.segments.push_back({extent.offset, extent.size, header.p_vaddr,
                                std::max<uint64_t>(header.p_memsz, extent.size), header.p_align,
                                (header.p_flags & elf::PF_W) != 0, (header.p_flags & elf::PF_X) != 0});
    } else if (header.p_type == elf::PT_GNU_RELRO) {
      loader.relro_address = header.p_vaddr;
      image.relro_end = header.p_vaddr + header.p_memsz;
    } else if (is_inside && header.p_type == elf::PT_DYNAMIC) {
      loader.dynamic_table = extent;
    } else if (is_inside && header.p_type == elf::PT_GNU_EH_FRAME) {
      loader.unwind_index = extent;
    } else if (is_inside && header.p_type == elf::PT_ARM_EXIDX && image.cpu == Cpu::arm) {
      loader.arm_unwind_index = extent;
    } else if (is_inside && header.p_type == elf::PT_NOTE) {
      const std::string_view notes = as_text(bytes.subspan(extent.offset, extent.size));
      image.has_android_note |= notes.find("Android") != std::string_view::npos;
      read_build_id(image, as_bytes(notes));
    }
  }
  return loader;
}

// Returns the tables that it read, as sections.
template <typename Entry>
std::vector<Section> read_dynamic_table(Image& image, LoaderView& loader) {
  const Bytes table = slice(image.file.bytes, loader.dynamic_table.offset, loader.dynamic_table.size);
  std::vector<uint64_t> needed;
  for (uint64_t offset = 0; offset + sizeof(Entry) <= table.size(); offset += sizeof(Entry)) {
    const auto entry = load<Entry>(table, offset);
    if (entry.d_tag == elf::DT_NULL) break;
    loader.tags[entry.d_tag] = entry.d_un.d_val;
    if (entry.d_tag == elf::DT_NEEDED) needed.push_back(entry.d_un.d_val);
  }
  if (!loader.tags.contains(elf::DT_SYMTAB)) throw Error("it names no symbol table");

  const Bytes names = slice(image.bytes_at(loader.tag(elf::DT_STRTAB)), 0, loader.tag(elf::DT_STRSZ));
  for (const uint64_t name : needed) image.needed.push_back(c_string_at(names, name));
  if (loader.tags.contains(elf::DT_SONAME)) image.soname = c_string_at(names, loader.tag(elf::DT_SONAME));
  image.offset_table = loader.tag(elf::DT_PLTGOT);
  for (const auto tag : {elf::DT_INIT, elf::DT_FINI}) {
    if (loader.tag(tag) != 0) image.init_functions.push_back(loader.tag(tag));
  }
  image.has_text_relocations =
      loader.tags.contains(elf::DT_TEXTREL) || (loader.tag(elf::DT_FLAGS) & elf::DF_TEXTREL) != 0;
  image.has_only_gnu_hash = loader.tags.contains(elf::DT_GNU_HASH) && !loader.tags.contains(elf::DT_HASH);
  const Bytes symbols = find_dynamic_symbols(image, loader);
  image.dynamic_symbols = read_symbols(image, symbols, names);
  attempt(image, "symbol versions", [&] { read_symbol_versions(image, loader, names); });

  std::vector<Section> sections = read_relocations(image, loader);
  const auto add = [&](const char* name, SectionRole role, int64_t tag, uint64_t size) {
    const auto offset = image.offset_of(loader.tag(tag));
    if (offset && size != 0) sections.push_back({name, role, *offset, size});
  };
  add(".dynsym", SectionRole::records, elf::DT_SYMTAB, symbols.size());
  add(".dynstr", SectionRole::records, elf::DT_STRTAB, names.size());
  add(".init_array", SectionRole::initialisers, elf::DT_INIT_ARRAY, loader.tag(elf::DT_INIT_ARRAYSZ));
  add(".fini_array", SectionRole::initialisers, elf::DT_FINI_ARRAY, loader.tag(elf::DT_FINI_ARRAYSZ));
  sections.push_back({".dynamic", SectionRole::records, loader.dynamic_table.offset, table.size()});
  return sections;
}

SectionRole role_of(std::string_view name, unsigned type, uint64_t flags) {
  if ((flags & elf::SHF_ALLOC) == 0 || (flags & elf::SHF_TLS) != 0) return SectionRole::records;
  if (type == elf::SHT_INIT_ARRAY || type == elf::SHT_FINI_ARRAY || name == ".init_array" ||
      name == ".fini_array" || name == ".ctors" || name == ".dtors") {
    return SectionRole::initialisers;
  }
  if (type != elf::SHT_PROGBITS && type != elf::SHT_NOBITS) return SectionRole::records;
  if (name.starts_with(".eh_frame") || name == ".interp") return SectionRole::records;
  if ((flags & elf::SHF_EXECINSTR) == 0 || type == elf::SHT_NOBITS) return SectionRole::data;
  return name.starts_with(".plt") ? SectionRole::stubs : SectionRole::code;
}

template <typename Layout>
std::vector<Section> read_section_headers(Image& image, const llvm::object::ELFFile<Layout>& file,
                                          const LoaderView& loader) {
  const auto headers = checked(file.sections(), "they run past the end of the file");
  if (headers.empty()) return {};
  const llvm::StringRef names = checked(file.getSectionStringTable(headers), "their names are missing");
  const Bytes bytes = image.file.bytes;
  std::vector<Section> sections;
  SymbolSections symbol_sections;
  uint64_t next_address = 0;
  for (const auto& header : headers) {
    Section section{.name = std::string(c_string_at(as_bytes(names), header.sh_name))};
    const bool has_bytes = header.sh_type != elf::SHT_NOBITS && header.sh_type != elf::SHT_NULL;
    // .tbss is a template for each thread's block, and shares its addresses with the next section.
    const bool is_loaded =
        (header.sh_flags & elf::SHF_ALLOC) != 0 && (has_bytes || (header.sh_flags & elf::SHF_TLS) == 0);
    if (is_loaded && header.sh_size > most_memory)
      throw Error("{} claims {} bytes of memory", section.name, uint64_t{header.sh_size});
    section.role = role_of(section.name, header.sh_type, header.sh_flags);
    section.offset = header.sh_offset;
    section.file_size = has_bytes ? uint64_t{header.sh_size} : 0;
    section.address = image.is_object ? next_address : uint64_t{header.sh_addr};
    section.is_compressed = (header.sh_flags & elf::SHF_COMPRESSED) != 0;
    section.memory_size = is_loaded ? uint64_t{header.sh_size} : 0;
    section.variable = (header.sh_flags & elf::SHF_WRITE) != 0 && !section.name.starts_with(".got") &&
                       (header.sh_addr < loader.relro_address || header.sh_addr >= image.relro_end);
    next_address += section.memory_size;
    symbol_sections.bases.emplace_back();
    if (is_loaded) symbol_sections.bases.back() = image.is_object ? section.address : 0;
    if (section.offset <= bytes.size() && section.file_size <= bytes.size() - section.offset) {
      if (header.sh_type == elf::SHT_SYMTAB_SHNDX) symbol_sections.large_indices = image.bytes_of(section);
      if (header.sh_type == elf::SHT_NOTE) read_build_id(image, image.bytes_of(section));
    }
    sections.push_back(std::move(section));
  }
  for (const auto& header : headers) {
    const bool is_dynamic = header.sh_type == elf::SHT_DYNSYM && is_big_endian(image);
    if ((header.sh_type != elf::SHT_SYMTAB && !is_dynamic) || header.sh_link >= headers.size()) continue;
    attempt(image, "symbol table", [&] {
      const auto& strings = headers[header.sh_link];
      (is_dynamic ? image.dynamic_symbols : image.symbols) =
          read_symbols(image, slice(bytes, header.sh_offset, header.sh_size),
                       slice(bytes, strings.sh_offset, strings.sh_size), symbol_sections);
    });
  }
  sections.push_back({"[section headers]", SectionRole::records, file.getHeader().e_shoff,
                      headers.size() * sizeof(headers[0])});
  return sections;
}

void read_unwind_records(Image& image, const LoaderView& loader, const std::vector<Section>& named,
                         std::vector<Section>& tables) {
  const Extent index = loader.unwind_index;
  if (const Extent table = loader.arm_unwind_index; table.size != 0) {
    tables.push_back({".ARM.exidx", SectionRole::records, table.offset, table.size});
    read_arm_unwind_index(image, table);
  } else if (const auto section = std::ranges::find(named, ".eh_frame", &Section::name);
             section != named.end()) {
    read_unwind_table(image, {section->offset, section->file_size}, index);
  } else if (const auto offset = find_unwind_table(image, index)) {
    tables.push_back({".eh_frame_hdr", SectionRole::records, index.offset, index.size});
    // Not every linker ends the table with a terminator; gold puts the index right behind it.
    const uint64_t limit = index.offset > *offset ? index.offset : image.file.bytes.size();
    const uint64_t size = read_unwind_table(image, {*offset, limit - *offset}, index);
    tables.push_back({".eh_frame", SectionRole::records, *offset, size});
  }
}

template <typename Layout>
void read_layout(Image& image) {
  const auto file = checked(llvm::object::ELFFile<Layout>::create(as_text(image.file.bytes)),
                            "truncated: the ELF header is cut off");
  const auto& header = file.getHeader();
  image.pointer_size = Layout::Is64Bits ? 8 : 4;
  image.entry_point = header.e_entry;
  image.is_object = header.e_type == elf::ET_REL;
  identify_cpu(image, header.e_machine, header.e_flags);
  LoaderView loader = read_program_headers(image, file);

  std::vector<Section> sections;
  std::vector<Section> tables;
  attempt(image, "section headers", [&] { sections = read_section_headers(image, file, loader); });
  if (sections.empty() && image.segments.empty()) throw Error("it has no readable segments or sections");
  // No phone is big-endian, so such a file gets only what its section headers describe.
  if (!is_big_endian(image) && loader.dynamic_table.size != 0) {
    attempt(image, "dynamic table",
            [&] { tables = read_dynamic_table<typename Layout::Dyn>(image, loader); });
    image.is_loadable = !tables.empty();
  }
  if (!is_big_endian(image))
    attempt(image, "unwind table", [&] { read_unwind_records(image, loader, sections, tables); });

  image.has_section_headers = header.e_shnum != 0;
  const bool has_section_headers = !sections.empty();
  if (!has_section_headers) sections = std::move(tables);
  sections.push_back({"[ELF header]", SectionRole::records, 0, sizeof header});
  sections.push_back({"[program headers]", SectionRole::records, header.e_phoff,
                      uint64_t{header.e_phnum} * header.e_phentsize});
  if (!has_section_headers) infer_sections(image, sections);
  image.sections = cover_file(std::move(sections), image.file.bytes.size());
}

}  // namespace

Image read_image(const Blob& file) {
  if (file.bytes.size() < elf::EI_NIDENT) throw Error("truncated: the ELF header is cut off");
  if (file.bytes[elf::EI_DATA] != elf::ELFDATA2LSB && file.bytes[elf::EI_DATA] != elf::ELFDATA2MSB)
    throw Error("its ELF header names no byte order");
  Image image;
  // LLVM reads headers in place, and an entry stored in an archive can start at any offset.
  const bool is_aligned = reinterpret_cast<uintptr_t>(file.bytes.data()) % 8 == 0;
  image.file = is_aligned ? file : make_blob({file.bytes.begin(), file.bytes.end()});
  switch (file.bytes[elf::EI_CLASS]) {
    case elf::ELFCLASS64:
      is_big_endian(image) ? read_layout<llvm::object::ELF64BE>(image)
                           : read_layout<llvm::object::ELF64LE>(image);
      break;
    case elf::ELFCLASS32:
      is_big_endian(image) ? read_layout<llvm::object::ELF32BE>(image)
                           : read_layout<llvm::object::ELF32LE>(image);
      break;
    default: throw Error("its ELF header names neither 32 nor 64 bits");
  }
  return image;
}

}  // namespace tare
