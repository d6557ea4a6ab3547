# Joins LLVM's own build. Most of its time goes to the same headers, and to code that tare links and never runs.
function(tare_hasten_llvm)
  set(common <algorithm> <functional> <map> <memory> <optional> <string> <vector> <llvm/ADT/DenseMap.h> <llvm/ADT/STLExtras.h>
             <llvm/ADT/SmallString.h> <llvm/ADT/StringMap.h> <llvm/Support/Error.h>)
  list(TRANSFORM common REPLACE ">" "$<ANGLE-R>")
  foreach(part Support Object DebugInfoDWARF Core MC MCParser Remarks TextAPI BinaryFormat)
    target_precompile_headers(LLVM${part} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${common}>")
  endforeach()
  target_precompile_headers(LLVMCore PRIVATE <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h>)
  foreach(part Support Demangle DebugInfoDWARF)
    target_compile_options(LLVM${part} PRIVATE -O1)
  endforeach()
endfunction()
cmake_language(DEFER CALL tare_hasten_llvm)
