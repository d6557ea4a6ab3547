#pragma once

#include <string>

#include "analyzer/support/bytes.h"

namespace tare {

// UTF-16 is known by its byte-order mark, and converted. Throws Error if it is not text.
std::string utf8_text(Bytes bytes);

// A text file as an editor, a shell or a spreadsheet saved it, turned into UTF-8 with "\n" line ends, plain
// spaces and plain quotes. Throws Error if it is not text.
std::string plain_text(Bytes bytes);

}  // namespace tare
