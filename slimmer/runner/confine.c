#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "runner.h"

// Some runtimes carry telemetry. Where the kernel allows it, the library gets no network at all.
// Nor may a model that hangs outlive a tare that was killed.
void confine(void) {
  if (unshare(CLONE_NEWNET) != 0) unshare(CLONE_NEWUSER | CLONE_NEWNET);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}
