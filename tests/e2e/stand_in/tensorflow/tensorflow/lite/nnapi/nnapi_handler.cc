// As in 2.14, the build for Android lists this, and not the dependency that it needs.
#include "include/float8.h"
