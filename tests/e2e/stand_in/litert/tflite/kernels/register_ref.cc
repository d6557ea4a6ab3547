#include "tflite/mutable_op_resolver.h"

namespace tflite::ops::builtin {
TfLiteRegistration* Register_ADD();
TfLiteRegistration* Register_TANH();
}  // namespace tflite::ops::builtin
using namespace tflite;

struct BuiltinRefOpResolver : MutableOpResolver {
  BuiltinRefOpResolver() {
    AddBuiltin(BuiltinOperator_ADD, ops::builtin::Register_ADD(), 1, 5);
    AddBuiltin(BuiltinOperator_TANH, ops::builtin::Register_TANH(), 1, 3);
  }
};

void AddReferenceOps(MutableOpResolver& resolver) {
  resolver = BuiltinRefOpResolver();
}
