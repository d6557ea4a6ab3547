// Every library of the stand-in, each under the macro that CMakeLists.txt defines for it.
struct Kernel {
  const char* name;
  const char* key;
  int (*function)(int, int);
};
int register_kernels(const Kernel* kernels, int count);
extern Kernel registry[8];

#pragma GCC visibility push(hidden)
int add_out(int type, int index);
int mul_out(int type, int index);
#pragma GCC visibility pop

#ifdef CORE
Kernel registry[8];

[[gnu::noinline]] int register_kernels(const Kernel* kernels, int count) {
  static int registered;
  for (int i = 0; i < count; ++i) registry[registered++ % 8] = kernels[i];
  return 0;
}
#endif

#ifdef JNI
extern "C" const char* JNI_OnLoad(int index) {
  return registry[index].function(index, index) != 0 ? "org/pytorch/executorch/EValue" : registry[index].name;
}
#endif

#ifdef KERNELS
namespace executorch::aten {
enum class ScalarType { Byte, Char, Short, Int, Long, Half, Float, Double, Bool };
}
using executorch::aten::ScalarType;
#ifdef EXECUTORCH_SELECTIVE_BUILD_DTYPE
#include "selected_op_variants.h"
#else
constexpr bool should_include_kernel_dtype(const char*, ScalarType) {
  return true;
}
#endif

static const char add_floats[1000] = {1};
static const char add_halves[50000] = {2};
static const char mul_floats[100000] = {3};

int add_out(int type, int index) {
  if (type == int(ScalarType::Half)) return should_include_kernel_dtype("add.out", ScalarType::Half) ? add_halves[index] : -1;
  return should_include_kernel_dtype("add.out", ScalarType::Float) ? add_floats[index] : -1;
}

int mul_out(int, int index) {
  return mul_floats[index];
}
#endif

#if defined(PRIMITIVES) || defined(TABLE)
static Kernel table[] = {
#ifdef PRIMITIVES
    {"executorch_prim::add.Scalar", nullptr, [](int a, int b) { return a + b; }},
#endif
#ifdef HAS_add
    {"aten::add.out", nullptr, add_out},
#endif
#ifdef HAS_mul
    {"aten::mul.out", nullptr, mul_out},
#endif
};
static int done = register_kernels(table, sizeof table / sizeof *table);
#endif

#ifdef JNI
inline void throwToJava() {
  throw 1;
}
#endif
