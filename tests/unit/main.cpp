#define CATCH_CONFIG_RUNNER
#include "runtimes/all.h"
#include "tests/unit/catch.h"

int main(int argc, char** argv) {
  tare::use_runtimes(tare::all_runtimes());
  return Catch::Session().run(argc, argv);
}
