#include "slimmer/prune/piece_graph.h"

#include <algorithm>
#include <numeric>

#include "analyzer/support/sorted_set.h"
#include "slimmer/prune/gather_mentions.h"
#include "slimmer/prune/roots.h"

namespace tare {
namespace {

class Builder {
 public:
  explicit Builder(const Program& program) : program_(program), image_(*program.image) {}

  PieceGraph build(std::span<const uint64_t> registrations, Workers& workers) {
    const CodeEvidence evidence = scan_code(image_, workers);
    pieces_ = cut_code(program_, evidence.functions);
    mentions_ = gather_mentions(program_, evidence, pieces_, workers);
    cut_data(registrations);
    link_mentions();
    link_neighbours();
    link_relaxed_slots();
    for (const Mention& root : find_roots(program_)) link_range(no_atom, root);

    result_.roots = sorted_set(std::move(result_.roots));
    result_.links = sorted_set(std::move(result_.links));
    result_.first_link.resize(pieces_.size() + 1);
    for (const PieceGraph::Link& link : result_.links) ++result_.first_link[link.from + 1];
    std::partial_sum(result_.first_link.begin(), result_.first_link.end(), result_.first_link.begin());
    const std::vector<bool> is_explained = find_live_pieces(result_, {});
    for (uint32_t piece = 0; piece < pieces_.size(); ++piece) {
      if (!is_explained[piece]) result_.roots.push_back(piece);
    }
    return std::move(result_);
  }

 private:
  void cut_data(std::span<const uint64_t> registrations) {
    const std::vector<uint64_t>& addresses = mentions_.data_addresses;
    for (const Section& section : image_.sections) {
      if (section.role != SectionRole::data || section.file_size == 0) continue;
      if (section.name == ".rodata") cut_constants(image_, section, addresses, pieces_);
      if (section.name == ".data" || section.name == ".got" || section.name.starts_with(".data.rel.ro"))
        cut_relocated_data(program_, section, addresses, registrations, pieces_);
    }
    std::ranges::sort(pieces_, {}, &Piece::start);

    // Pointers that lie before the first mention of their piece are reached in some way that was not seen.
    for (uint32_t index = 0; index < pieces_.size(); ++index) {
      const Piece& piece = pieces_[index];
      if (piece.kind != Piece::Kind::unknown) continue;
      const auto pointer =
          std::ranges::lower_bound(image_.relocations, piece.start, {}, &Relocation::address);
      const auto mention = std::ranges::lower_bound(addresses, piece.start);
      if (pointer != image_.relocations.end() && pointer->address < piece.end &&
          (mention == addresses.end() || *mention > pointer->address)) {
        result_.roots.push_back(index);
      }
    }
  }

  void link(uint32_t from, uint32_t to, uint64_t site) {
    if (to == no_atom || to == from) return;
    if (from == no_atom) return result_.roots.push_back(to);
    result_.links.push_back({from, to, site});
  }

  void link_range(uint32_t from, const Mention& mention) {
    auto piece = std::ranges::upper_bound(pieces_, mention.target, {}, &Piece::end);
    // A loop may count back from the end of a table.
    if (piece != pieces_.begin() && std::prev(piece)->end == mention.target &&
        std::prev(piece)->kind == Piece::Kind::unknown &&
        image_.relocation_at(mention.target - image_.pointer_size) != nullptr) {
      --piece;
    }
    for (; piece != pieces_.end() && piece->start < mention.target + mention.size; ++piece)
      link(from, piece - pieces_.begin(), mention.site);
  }

  void link_mentions() {
    uint32_t from = no_atom;
    for (const Mention& mention : mentions_.all) {
      const auto holds = [&](uint64_t address) {
        return from != no_atom && address >= pieces_[from].start && address < pieces_[from].end;
      };
      if (!holds(mention.site)) from = result_.piece_at(mention.site);
      if (mention.size > 1 || !holds(mention.target) || pieces_[from].kind != Piece::Kind::code)
        link_range(from, mention);
    }
  }

  bool may_run_into(const Piece& piece, const Piece& next) const {
    if (piece.is_bounded) return false;
    const auto& records = image_.unwind_records;
    if (std::ranges::binary_search(records, next.start, {}, &UnwindRecord::address) && image_.cpu == Cpu::arm)
      return false;
    const bool is_function = next.is_bounded || std::ranges::binary_search(mentions_.entries, next.start);
    return !is_function || !reader_for(image_.cpu).stops(code_of(program_, piece));
  }

  // What code may reach with no mention: the next instruction, and the rest of a table.
  void link_neighbours() {
    for (uint32_t index = 0; index + 1 < pieces_.size(); ++index) {
      const Piece& piece = pieces_[index];
      const Piece& next = pieces_[index + 1];
      if (piece.end != next.start) continue;
      const bool continues =
          piece.kind == Piece::Kind::code
              ? next.kind == Piece::Kind::code && may_run_into(piece, next)
              : (piece.kind == Piece::Kind::object && next.kind == Piece::Kind::unknown &&
                 image_.relocation_at(next.start) != nullptr) ||
                    (piece.kind == Piece::Kind::unknown && next.kind == Piece::Kind::object &&
                     !next.is_bounded && has_pointers(piece));
      if (continues) link(index, index + 1, 0);
    }
  }

  bool has_pointers(const Piece& piece) const {
    const auto pointer = std::ranges::lower_bound(image_.relocations, piece.start, {}, &Relocation::address);
    return pointer != image_.relocations.end() && pointer->address < piece.end;
  }

  // A linker that turns a load from the GOT into an address leaves the slot behind. It stays with its target.
  void link_relaxed_slots() {
    const auto table = std::ranges::find(image_.sections, ".got", &Section::name);
    if (image_.cpu != Cpu::arm64 || table == image_.sections.end()) return;
    for (const Relocation& slot : image_.relocations) {
      const uint32_t target = slot.target && slot.address - table->address < table->file_size
                                  ? result_.piece_at(*slot.target)
                                  : no_atom;
      if (target != no_atom) link(target, result_.piece_at(slot.address), 0);
    }
  }

  const Program& program_;
  const Image& image_;
  PieceGraph result_;
  std::vector<Piece>& pieces_ = result_.pieces;
  Mentions mentions_;
};

}  // namespace

uint32_t PieceGraph::piece_at(uint64_t address) const {
  const auto piece = std::ranges::upper_bound(pieces, address, {}, &Piece::end);
  return piece != pieces.end() && piece->start <= address ? piece - pieces.begin() : no_atom;
}

PieceGraph build_piece_graph(const Program& program, std::span<const uint64_t> registrations,
                             Workers& workers) {
  return Builder(program).build(registrations, workers);
}

}  // namespace tare
