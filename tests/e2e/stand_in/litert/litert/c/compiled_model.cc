#include "tflite/mutable_op_resolver.h"

void AddReferenceOps(tflite::MutableOpResolver& resolver);

// Gives null if the op is there.
extern "C" const char* LiteRtCreateCompiledModel(int op, bool uses_reference_kernels) {
  tflite::MutableOpResolver reference;
  AddReferenceOps(reference);
  const bool is_there = uses_reference_kernels ? reference.FindOp(op, 1) : tflite::BuiltinOpResolver().FindOp(op, 1);
  return is_there ? nullptr : "Didn't find op for builtin opcode";
}
