// TensorFlow Lite's runner.c attaches the delegate.
#include "runtimes/flex/runtime.h"
#include "slimmer/verify/runner.h"

namespace tare {

const Runner flex_runner{.entry_point = "Java_org_tensorflow_lite_flex_FlexDelegate_nativeCreateDelegate",
                         .api_title = "JNI"};

}  // namespace tare
