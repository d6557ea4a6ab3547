#pragma once

namespace tare {

// From now on Ctrl-C, Ctrl-\, SIGTERM, a hang-up and a closed pipe stop tare's child processes, remove its
// unfinished files, and then end it as they would have. A file size limit becomes a failed write, like a full
// disk.
void clean_up_on_signals();

// If such a signal has come, ends the process now. Whatever failed because of it is not worth a message.
void end_if_interrupted();

}  // namespace tare
