#include "advisor/recipe/markdown_escapes.h"
#include "analyzer/support/text.h"
#include "reports/format/document.h"

namespace tare {
namespace {

std::string inline_text(const Text& text, bool in_table) {
  const std::string whole = printable(text.words);
  const std::string_view words = trim(whole);
  const size_t lead = words.empty() ? whole.size() : words.data() - whole.data();
  std::string result;
  // A cell's leading spaces show its depth in a tree.
  for (size_t i = 0; i < lead; ++i) result += in_table ? "&ensp;" : " ";
  if (words.empty()) return result;
  const bool is_strong = text.tone == Tone::strong || text.tone == Tone::good || text.tone == Tone::bad;
  const std::string body = text.is_code ? markdown_code(words, in_table) : markdown_text(words);
  return result + (is_strong ? "**" + body + "**" : body) + whole.substr(lead + words.size());
}

class MarkdownWriter {
 public:
  std::string take() {
    close_fold();
    return std::move(output_);
  }

  void operator()(const Heading& heading) {
    close_fold();
    in_list_ = false;
    if (heading.title.empty()) return;
    start_block();
    is_folded_ = heading.is_folded;
    output_ += is_folded_ ? "<details><summary>\n\n" : "### ";
    output_ += as_paragraph(markdown_text(heading.title)) + (is_folded_ ? "\n\n</summary>\n" : "\n");
  }

  // Indented lines are the items of a list.
  void operator()(const Line& line) {
    std::string text;
    for (const Text& piece : line.pieces) text += inline_text(piece, false);
    const bool is_item = line.indent > 0;
    if (!is_item || !in_list_) start_block();
    if (is_item) output_ += in_list_ && line.indent > 2 ? "  - " : "- ";
    output_ += as_paragraph(std::move(text)) + '\n';
    in_list_ = is_item;
  }

  void operator()(const Table& table) {
    if (table.columns.empty()) return;
    start_block();
    for (const Column& column : table.columns) output_ += "| " + inline_text(column.title, true) + " ";
    output_ += "|\n";
    for (const Column& column : table.columns) output_ += column.is_numeric ? "|--:" : "|---";
    output_ += "|\n";
    for (const std::vector<Text>& row : table.rows) {
      for (size_t i = 0; i < table.columns.size(); ++i)
        output_ += "| " + (i < row.size() ? inline_text(row[i], true) : "") + " ";
      output_ += "|\n";
    }
  }

 private:
  void start_block() {
    if (!output_.empty()) output_ += '\n';
    in_list_ = false;
  }

  void close_fold() {
    if (is_folded_) output_ += "\n</details>\n";
    is_folded_ = false;
  }

  std::string output_;
  bool in_list_ = false;
  bool is_folded_ = false;
};

}  // namespace

std::string to_markdown(const Document& document) {
  MarkdownWriter writer;
  for (const auto& block : document) std::visit(writer, block);
  return writer.take();
}

}  // namespace tare
