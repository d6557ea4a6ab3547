#include <fmt/core.h>

#include <algorithm>

#include "analyzer/support/text.h"
#include "reports/format/document.h"

namespace tare {
namespace {

size_t columns_of(std::string_view text) {
  const auto starts_character = [](unsigned char byte) { return byte < 0x80 || byte >= 0xc0; };
  return std::ranges::count_if(text, starts_character);
}

class TextWriter {
 public:
  explicit TextWriter(const Terminal& terminal) : terminal_(terminal) {}

  std::string take() { return std::move(output_); }

  void operator()(const Heading& heading) {
    if (!output_.empty()) output_ += '\n';
    if (!heading.title.empty()) (*this)(Line{{Text(heading.title, Tone::strong)}});
  }

  // Code is never broken, so that it can be copied.
  void operator()(const Line& line) {
    output_.append(line.indent, ' ');
    size_t column = line.indent;
    for (const Text& piece : line.pieces) {
      const std::string words = printable(piece.words);
      std::string run;
      bool needs_space = false;
      for (const std::string_view word :
           piece.is_code ? std::vector<std::string_view>{words} : split(words, ' ')) {
        if (needs_space && column + 1 + columns_of(word) > terminal_.width) {
          run += '\n' + std::string(line.indent + 2, ' ');
          column = line.indent + 2;
        } else if (needs_space) {
          run += ' ', ++column;
        }
        run += word;
        column += columns_of(word);
        needs_space = true;
      }
      write(run, piece.tone);
    }
    output_ += '\n';
  }

  void operator()(const Table& table) {
    std::vector<std::vector<Text>> rows(1);
    for (const Column& column : table.columns) rows[0].emplace_back(column.title, Tone::faint);
    rows.insert(rows.end(), table.rows.begin(), table.rows.end());
    std::vector<size_t> widths(table.columns.size());
    for (auto& row : rows) {
      while (!row.empty() && row.back().words.empty()) row.pop_back();
      for (size_t i = 0; i < row.size(); ++i) {
        row[i].words = printable(row[i].words);
        widths[i] = std::max(widths[i], columns_of(row[i].words));
      }
    }
    for (const auto& row : rows) {
      for (size_t i = 0; i < row.size(); ++i) {
        const size_t padding = widths[i] - columns_of(row[i].words);
        output_.append(2 + (table.columns[i].is_numeric ? padding : 0), ' ');
        write(row[i].words, row[i].tone);
        if (!table.columns[i].is_numeric && i + 1 < row.size()) output_.append(padding, ' ');
      }
      output_ += '\n';
    }
  }

 private:
  void write(std::string_view text, Tone tone) {
    constexpr const char* styles[] = {"", "1", "2", "1;32", "33", "1;31"};
    if (!terminal_.colour || tone == Tone::plain) return void(output_ += text);
    output_ += fmt::format("\033[{}m{}\033[0m", styles[static_cast<size_t>(tone)], text);
  }

  const Terminal& terminal_;
  std::string output_;
};

}  // namespace

std::string to_text(const Document& document, const Terminal& terminal) {
  TextWriter writer(terminal);
  for (const auto& block : document) std::visit(writer, block);
  return writer.take();
}

}  // namespace tare
