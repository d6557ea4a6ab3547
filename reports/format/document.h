// A report for people, before it is given a format: lines of prose and tables.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tare {

enum class Tone { plain, strong, faint, good, warning, bad };

// A piece of a line, or a table's cell. Its text may come from a user's file: each format escapes it.
struct Text {
  std::string words;
  Tone tone = Tone::plain;
  std::optional<int64_t> number;  // the exact figure behind rounded words, for CSV
  bool is_code = false;           // a command, path or symbol

  Text(std::string text, Tone text_tone = Tone::plain) : words(std::move(text)), tone(text_tone) {}
  Text(const char* text, Tone text_tone = Tone::plain) : words(text), tone(text_tone) {}
};

Text code(std::string text);
// "1.24 MB", or "?" if unknown.
Text size_text(std::optional<uint64_t> bytes);
// "+1.24 MB", "-812 B" or "0 B".
Text change_text(int64_t bytes);

struct Line {
  std::vector<Text> pieces;
  unsigned indent = 0;
};

struct Heading {
  std::string title;
  bool is_folded = false;  // Markdown hides what follows, up to the next heading, until it is clicked
};

struct Column {
  std::string title;
  bool is_numeric = false;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Text>> rows;
};

using Document = std::vector<std::variant<Line, Heading, Table>>;

struct Terminal {
  bool colour = false;
  unsigned width = 110;  // prose is wrapped to this
};

std::string to_text(const Document& document, const Terminal& terminal);
std::string to_markdown(const Document& document);
// The tables alone, with one number of columns throughout. Several share a header, and a first column gives
// each row's heading.
std::string to_csv(const Document& document);

}  // namespace tare
