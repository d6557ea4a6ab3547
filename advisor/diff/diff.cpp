// Files are matched first. Everything that has a path (a row, a library, a model, a finding) then follows its
// file, so that a rename is no change anywhere.
#include "advisor/diff/diff.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "advisor/diff/match_files.h"
#include "advisor/diff/snapshot_tree.h"
#include "advisor/diff/stable_names.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

using Binary = Snapshot::Binary;
using Op = Snapshot::Op;

struct FileFates {
  NewPaths new_paths;
  std::set<std::string> unchanged;  // by new path

  // A model within a file is "<file>@0x<offset>", and the offset moves.
  std::string follow(const std::string& old_path) const {
    const std::string file = file_of(old_path);
    return new_paths.contains(file) ? new_paths.at(file) : file;
  }
  static std::string file_of(const std::string& path) { return path.substr(0, path.rfind("@0x")); }
};

FileFates follow_files(Diff& diff) {
  FileFates fates;
  if (diff.before.tree || diff.after.tree) return fates;
  for (const Pair<Snapshot::File>& pair : match_files(diff.before, diff.after)) {
    if (pair.before == nullptr) continue;
    fates.new_paths.emplace(pair.before->path, pair.after != nullptr ? pair.after->path : "");
    if (pair.after == nullptr) continue;
    if (!pair.after->hash.empty() && pair.before->hash == pair.after->hash)
      fates.unchanged.insert(pair.after->path);
    if (pair.before->path != pair.after->path && pair.after->path != diff.after.path)
      diff.renamed.push_back(pair);
  }
  std::ranges::sort(diff.renamed, {}, [](const auto& pair) { return std::string_view(pair.after->path); });
  return fates;
}

template <typename Item>
std::vector<Pair<Item>> match_by_path(const std::vector<Item>& before, const std::vector<Item>& after,
                                      const FileFates& fates) {
  Matcher<Item> matcher(before, after);
  matcher.pair_equal([&](const Item& item) { return fates.follow(item.path); },
                     [](const Item& item) { return FileFates::file_of(item.path); });
  return matcher.pairs();
}

void compare_rows(Diff& diff, BreakdownRequest request, const FileFates& fates, Workers& workers) {
  const Snapshot& saved = diff.before.tree ? diff.before : diff.after;
  if (saved.tree) request.unpacked = request.unpacked || saved.tree->breakdown.is_unpacked;
  if (request.dimensions.empty() && saved.tree) request.dimensions = saved.tree->dimensions;
  if (request.dimensions.empty())
    request.dimensions = {diff.before.kind == InputKind::library && diff.after.kind == InputKind::library
                              ? "sections"
                              : "entries"};
  request.most_rows = 0;
  Breakdown trees[2];
  workers.for_each(
      2, [&](size_t i) { trees[i] = tree_of(i == 0 ? diff.before : diff.after, request, workers); });
  if (saved.tree && request.dimensions.size() == 1 && request.dimensions[0] == "entries" &&
      trees[0].is_unpacked != trees[1].is_unpacked)
    throw Error("one side counts stored bytes and the other unpacked: use --unpacked for both or neither");
  diff.dimensions = request.dimensions;
  diff.diagnostics = trees[1].diagnostics;
  diff.is_unpacked = trees[0].is_unpacked || trees[1].is_unpacked;
  diff.total = diff_rows(trees[0].total, trees[1].total, diff.dimensions, fates.new_paths);
}

std::vector<AbiChange> compare_abis(const Snapshot& before, const Snapshot& after) {
  const Snapshot::Sizes absent{.download = 0};
  std::map<std::string, AbiChange> by_name;
  for (const auto& [abi, sizes] : before.abis) by_name[abi] = {abi, sizes, absent};
  for (const auto& [abi, sizes] : after.abis)
    by_name.try_emplace(abi, AbiChange{abi, absent}).first->second.after = sizes;
  std::vector<AbiChange> changes;
  for (const auto& [abi, change] : by_name) {
    if (change.before.stored != change.after.stored) changes.push_back(change);
  }
  return changes;
}

std::vector<Pair<Op>> compare_ops(const Binary& before, const Binary& after) {
  Matcher<Op> matcher(before.ops, after.ops);
  matcher.pair_equal([](const Op& op) { return op.id.domain + ":" + op.id.name; });
  std::vector<Pair<Op>> pairs = matcher.pairs();
  const auto keeps_status = [](const Pair<Op>& pair) {
    return pair.before != nullptr && pair.after != nullptr && pair.before->status == pair.after->status;
  };
  const auto bytes = [](const Op* op) {
    return static_cast<int64_t>(op != nullptr ? op->bytes.value_or(0) : 0);
  };
  // As ops come or go, bytes that were shared become one op's own, or the reverse. That is no change in size.
  const bool are_same_ops = std::ranges::all_of(
      pairs, [](const Pair<Op>& pair) { return pair.before != nullptr && pair.after != nullptr; });
  std::erase_if(pairs, [&](const Pair<Op>& pair) {
    return keeps_status(pair) && (!are_same_ops || pair.before->bytes == pair.after->bytes);
  });
  std::ranges::sort(pairs, {}, [&](const Pair<Op>& pair) {
    return std::tuple(keeps_status(pair), -std::abs(bytes(pair.after) - bytes(pair.before)),
                      pair.latest().id);
  });
  return pairs;
}

void look_inside(LibraryChange& change, const Diff& diff, const FileFates& fates,
                 const std::vector<std::string>& debug_files, Workers& workers) {
  const Binary& before = *change.library.before;
  const Binary& after = *change.library.after;
  change.ops = compare_ops(before, after);
  if (fates.unchanged.contains(after.path)) return;
  change.sections = diff_rows(before.sections, after.sections, std::vector<std::string>{"sections"});
  if (!diff.before.inventory || !diff.after.inventory) return;
  change.symbols =
      diff_rows(symbols_of(diff.before, before, debug_files, workers),
                symbols_of(diff.after, after, debug_files, workers), std::vector<std::string>{"symbols"});
}

bool differs(const LibraryChange& change) {
  const auto& [before, after] = change.library;
  return before == nullptr || after == nullptr || before->runtime_version != after->runtime_version ||
         change.growth() != 0 || !change.ops.empty() || !change.sections.children.empty() ||
         !change.symbols.children.empty();
}

void compare_libraries(Diff& diff, const FileFates& fates, const std::vector<std::string>& debug_files,
                       Workers& workers) {
  std::set<std::string_view> kept_files;
  for (const auto& [old_path, new_path] : fates.new_paths) kept_files.insert(new_path);
  for (const Pair<Binary>& pair : match_by_path(diff.before.libraries, diff.after.libraries, fates)) {
    // Its file is on both sides, but one side left it unread, as --abi does.
    const bool is_unread = pair.after == nullptr
                               ? !fates.follow(pair.before->path).empty()
                               : pair.before == nullptr && kept_files.contains(pair.after->path);
    if (!is_unread) diff.libraries.push_back({pair});
  }
  workers.for_each(diff.libraries.size(), [&](size_t i) {
    LibraryChange& change = diff.libraries[i];
    if (change.library.before != nullptr && change.library.after != nullptr)
      look_inside(change, diff, fates, debug_files, workers);
  });
  std::erase_if(diff.libraries, [](const LibraryChange& change) { return !differs(change); });
  std::ranges::sort(diff.libraries, {}, [](const LibraryChange& change) {
    return std::pair(-std::abs(change.growth()), std::string_view(change.library.latest().path));
  });
}

void compare_models(Diff& diff, const FileFates& fates) {
  const std::set<std::string> none;
  for (const auto& pair : match_by_path(diff.before.models, diff.after.models, fates)) {
    const auto& before = pair.before != nullptr ? pair.before->ops : none;
    const auto& after = pair.after != nullptr ? pair.after->ops : none;
    if (before == after) continue;
    ModelChange& change = diff.models.emplace_back(ModelChange{pair.latest().path});
    std::ranges::set_difference(after, before, std::back_inserter(change.added_ops));
    std::ranges::set_difference(before, after, std::back_inserter(change.removed_ops));
  }
}

// An error whose words changed is a new error: another op may be missing now.
void compare_findings(Diff& diff, const FileFates& fates) {
  const auto old_place = [&](const Finding& finding) {
    return finding.path == diff.before.path ? diff.after.path : fates.follow(finding.path);
  };
  const auto old_words = [&](const Finding& finding) {
    std::string message = finding.message;
    const auto rename = [&](const std::string& from, const std::string& to) {
      if (const size_t at = message.find(from); at != std::string::npos) message.replace(at, from.size(), to);
    };
    rename(diff.before.path, diff.after.path);
    for (const auto& [before, after] : diff.renamed) rename(before->path, after->path);
    return message;
  };
  const auto key = [](const Finding& finding, const std::string& place, const std::string& message) {
    const bool is_error = finding.severity == Severity::error;
    return fmt::format("{} {} {}", finding.rule, place, is_error ? ": " + without_figures(message) : "");
  };
  Matcher<Finding> matcher(diff.before.findings, diff.after.findings);
  matcher.pair_equal([](const Finding& each) { return each.rule + each.path + each.message; });
  matcher.pair_equal(
      [&](const Finding& each) { return key(each, old_place(each), old_words(each)); },
      [&](const Finding& each) { return key(each, FileFates::file_of(each.path), each.message); });
  for (const auto& [before, after] : matcher.pairs()) {
    if (before == nullptr) diff.new_findings.push_back(*after);
    if (after == nullptr) diff.resolved_findings.push_back(*before);
  }
}

// What neither side could read is no difference.
void gather_diagnostics(Diff& diff) {
  Matcher<Diagnostic> matcher(diff.before.diagnostics, diff.after.diagnostics);
  matcher.pair_equal([](const Diagnostic& each) { return each.path + each.message; });
  for (const Pair<Diagnostic>& pair : matcher.pairs()) {
    if (pair.before != nullptr && pair.after != nullptr) continue;
    const char* side = pair.after != nullptr ? "new" : "old";
    diff.diagnostics.push_back(
        {pair.latest().path, fmt::format("in the {}: {}", side, pair.latest().message)});
  }
  if (diff.before.download_method != diff.after.download_method && !diff.before.tree && !diff.after.tree) {
    diff.diagnostics.push_back(
        {diff.before.source,
         "only one side was measured with --exact, so download sizes may differ by 1% for no cause"});
  }
}

}  // namespace

int64_t LibraryChange::growth() const {
  return static_cast<int64_t>((library.after != nullptr ? library.after->bytes : 0) -
                              (library.before != nullptr ? library.before->bytes : 0));
}

Diff compare(const Snapshot& before, const Snapshot& after, const BreakdownRequest& request,
             Workers& workers) {
  Diff diff{before, after};
  const FileFates fates = follow_files(diff);
  compare_rows(diff, request, fates, workers);
  gather_diagnostics(diff);
  if (before.tree || after.tree) return diff;
  diff.abis = compare_abis(before, after);
  compare_libraries(diff, fates, request.debug_files, workers);
  compare_models(diff, fates);
  compare_findings(diff, fates);
  return diff;
}

}  // namespace tare
