#include "cli/terminal.h"

#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

#include <algorithm>

#include "analyzer/support/host.h"

// For what LLVM does not offer.
#ifdef _WIN32
#include <conio.h>
extern "C" __declspec(dllimport) int __stdcall SetConsoleOutputCP(unsigned code_page);
#else
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>
#endif

namespace tare {

void prepare_standard_streams() {
#ifdef _WIN32
  constexpr unsigned utf8 = 65001;
  SetConsoleOutputCP(utf8);
  llvm::sys::Process::UseANSIEscapeCodes(true);
  llvm::sys::ChangeStdoutToBinary();  // a report has the same line ends everywhere
#else
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);  // takes the lowest free number
  }
#endif
}

bool is_terminal(std::FILE* stream) {
  return stream == stdin    ? llvm::sys::Process::StandardInIsUserInput()
         : stream == stdout ? llvm::sys::Process::StandardOutIsDisplayed()
                            : llvm::sys::Process::StandardErrIsDisplayed();
}

bool is_interactive(std::FILE* stream) {
  return is_terminal(stream) && environment_variable("TERM") != "dumb";
}

Terminal describe_terminal() {
  Terminal terminal;
  terminal.colour = is_interactive(stdout) && environment_variable("NO_COLOR").value_or("").empty();
#ifdef _WIN32
  const unsigned columns = llvm::sys::Process::StandardOutColumns();
#else
  winsize size{};
  const unsigned columns = ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
#endif
  if (columns != 0) terminal.width = std::clamp(columns, 40U, 140U);
  return terminal;
}

std::string ask_for_secret(const char* prompt) {
#ifdef _WIN32
  std::fputs(prompt, stderr);
  std::string typed;
  for (int key = 0; (key = _getch()) != '\r' && key != '\3';) {
    if (key != '\b') typed += static_cast<char>(key);
    if (key == '\b' && !typed.empty()) typed.pop_back();
  }
  std::fputs("\n", stderr);
  return typed;
#else
  const char* typed = ::getpass(prompt);
  return typed != nullptr ? typed : "";
#endif
}

}  // namespace tare
