// Functions of ONNX Runtime that have no symbol, found through its C API and its classes' names.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "analyzer/program/program.h"

namespace tare {

// Places in OrtApi, which never change.
enum class OrtApiEntry : unsigned { create_status = 0, append_execution_provider = 216 };

// A pointer to it; nothing if the library has no C API, or is too old for that entry.
std::optional<uint64_t> find_api_entry(const Program& program, OrtApiEntry entry);

// The slots of the methods in the vtable of a class in namespace onnxruntime. None if there is no such class,
// or the build has no RTTI.
std::span<const Relocation> find_methods(const Program& program, std::string_view class_name);

// All those of a function, which on 32-bit ARM may be cut into several atoms.
std::span<const Reference> references_of(const Program& program, uint32_t function);

// Whether the function sets an object's vtable to the one with these methods, as constructors and destructors
// do, or calls one that does within `calls`.
bool sets_vtable(const Program& program, uint32_t function, std::span<const Relocation> methods, int calls);

// The site of a direct call, as a SkipCall takes it.
uint64_t call_instruction(const Program& program, const Reference& call);

}  // namespace tare
