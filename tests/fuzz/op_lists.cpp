#include "analyzer/ml/op_lists/op_list.h"
#include "tests/fuzz/fuzz.h"

void tare::fuzz(Bytes input) {
  for (const ModelOp& op : read_op_list("ops.txt", input).ops) require(!op.op.name.empty());
}
