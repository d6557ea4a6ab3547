#include "runtimes/tensorflow/tracer.h"

#include <algorithm>

#include "analyzer/support/sorted_set.h"
#include "analyzer/support/text.h"
#include "runtimes/tensorflow/node.h"

namespace tare {
namespace {

constexpr uint64_t definition_size = 256;
constexpr uint64_t most_types = 64;
constexpr int highest_type_code = 63;
// Enough for a thunk that fetches the program counter, and too little for real work.
constexpr uint64_t tiny_function = 16;

bool is_device(std::string_view word) {
  return word == "CPU" || word == "DEFAULT" || word == "GPU" || word == "SYCL" || word == "TPU" ||
         word == "TPU_SYSTEM" || word.starts_with("XLA_");
}

bool is_builder_import(std::string_view name) {
  return name.starts_with("_ZN10tensorflow16KernelDefBuilder") ||
         name.starts_with("_ZN10tensorflow15register_kernel");
}

}  // namespace

std::string_view device_of_import(const Symbol& symbol) {
  constexpr std::string_view prefix = "DEVICE_";
  const size_t at = symbol.name.find(prefix);
  if (!symbol.imported || !symbol.name.starts_with("_ZN") || at == std::string_view::npos) return {};
  std::string_view device = symbol.name.substr(at + prefix.size());
  if (device.ends_with('E')) device.remove_suffix(1);
  return is_device(device) ? device : std::string_view();
}

KernelTracer::KernelTracer(const Program& program, unsigned step_limit, bool watches_effects)
    : program_(program), interpreter_(*program.image, step_limit), memory_(interpreter_.memory()) {
  if (watches_effects) effects_.emplace(program, interpreter_);
  // A desktop build keeps the devices' names in libtensorflow_framework.
  for (const Relocation& relocation : program.image->relocations) {
    if (relocation.target || relocation.symbol == 0) continue;
    const std::string_view device = device_of_import(program.image->dynamic_symbols[relocation.symbol]);
    const auto variable = device.empty() ? std::nullopt : memory_.pointer_at(relocation.address);
    if (!variable) continue;
    const uint64_t text = memory_.allocate(device.size() + 1);
    for (size_t i = 0; i <= device.size(); ++i)
      memory_.write(text + i, 1, Value::of(i < device.size() ? device[i] : 0));
    memory_.write(*variable, memory_.pointer_size(), Value::of(text));
  }
}

// One type, or a slice of them.
std::vector<int> KernelTracer::type_codes() {
  const auto is_code = [](std::optional<uint64_t> code) {
    return code > 0U && code <= uint64_t{highest_type_code};
  };
  if (const auto code = interpreter_.argument(2).narrowed(4).number(); is_code(code))
    return {static_cast<int>(*code)};
  const auto slice = interpreter_.argument(2).number();
  const uint64_t count = number(3);
  std::vector<int> codes;
  for (uint64_t i = 0; slice && count <= most_types && i < count; ++i) {
    const auto code = memory_.read(*slice + 4 * i, 4).number();
    if (!is_code(code)) return {};
    codes.push_back(static_cast<int>(*code));
  }
  return codes;
}

// libstdc++ puts the length first, and every other library the pointer.
std::optional<KernelTracer::Text> KernelTracer::string_view_at(unsigned argument) {
  const auto first = interpreter_.argument(argument).number();
  const auto second = interpreter_.argument(argument + 1).number();
  if (!first || !second) return std::nullopt;
  const auto [size, address] = std::minmax(*first, *second);
  auto text = memory_.text_at(address, size);
  if (!text || text->empty() || !std::ranges::all_of(*text, [](char c) { return c >= ' ' && c <= '~'; }))
    return std::nullopt;
  return std::pair(address, std::move(*text));
}

// A factory is a function, or a unique_ptr to an object that holds one. For the C API it holds three.
void KernelTracer::find_functions(uint64_t pointer, int hops, std::vector<uint32_t>& functions) {
  constexpr uint64_t largest_factory = 64;
  if (const uint32_t function = program_.function_at(pointer); function != no_atom)
    return functions.push_back(function);
  if (hops == 0 || pointer == 0 || program_.section_at(pointer) != no_atom) return;
  const Memory::Block* block = memory_.block_containing(pointer);
  const uint64_t size = block != nullptr ? std::min(block->size, largest_factory) : 1;
  for (uint64_t offset = 0; offset < size; offset += memory_.pointer_size())
    find_functions(memory_.pointer_at(pointer + offset).value_or(0), hops - 1, functions);
}

void KernelTracer::give(uint64_t result) {
  if (!frames_.empty()) frames_.back().result = result;
}

void KernelTracer::add_kernel(uint64_t builder, Text name, uint64_t factory, const Transfer& transfer) {
  KernelTrace kernel = std::move(builders_[builder]);
  builders_.erase(builder);
  if (kernel.calls.empty()) return;
  kernel.kernel_class = std::move(name.second);
  std::vector<uint32_t> targets;
  find_functions(factory, 3, targets);
  for (const uint32_t function : targets) kernel.factories.push_back(program_.address_of(function));
  for (const Frame& frame : frames_) {
    kernel.call_sites.push_back(frame.call_site);
    if (frame.time > kernel.time_of_device) break;
  }
  if (frames_.empty() || frames_.back().time <= kernel.time_of_device)
    kernel.call_sites.push_back(transfer.from);
  targets.push_back(program_.atom_at(name.first));
  std::vector<uint32_t> callers{program_.atom_at(transfer.from)};
  for (const Frame& frame : frames_) callers.push_back(program_.atom_at(frame.call_site));
  for (const uint32_t caller : sorted_set(std::move(callers))) {
    for (const uint32_t target : targets) {
      if (caller != no_atom && std::ranges::binary_search(program_.uses[caller], target))
        kernel.edges.push_back({caller, target});
    }
  }
  result_.kernels.push_back(std::move(kernel));
}

// Where pruning has skipped the registrar's call, its arguments are still in place as the factory or the
// builder is destroyed.
void KernelTracer::forget_unregistered_definition(const Transfer& transfer) {
  const auto builder = builder_of_definition_.find(built_.value_or(0));
  if (builder == builder_of_definition_.end()) return;
  const uint64_t vtable = memory_.block_containing(number(0)) ? memory_.pointer_at(number(0)).value_or(0) : 0;
  bool is_destroyed = number(0) == builder->second;
  for (uint64_t method = 0; vtable != 0 && method < 3; ++method)
    is_destroyed |= memory_.pointer_at(vtable + method * memory_.pointer_size()) == transfer.to;
  if (!is_destroyed) return;
  builders_.erase(builder->second);
  builder_of_definition_.erase(builder);
}

// The registrar's call: a definition, a class's name and a factory. A compiler may drop the unused `this`.
bool KernelTracer::end_kernel(const Transfer& transfer) {
  for (unsigned first = 0; first < 2; ++first) {
    const auto builder = builder_of_definition_.find(number(first));
    auto name = builder == builder_of_definition_.end() ? std::nullopt : string_view_at(first + 1);
    if (!name) continue;
    add_kernel(builder->second, std::move(*name), number(first + 3), transfer);
    builder_of_definition_.erase(builder);
    return true;
  }
  return false;
}

// A few kernels, such as Bitcast, use TensorFlow's C API. Where that is in the same library, it is simply
// run.
bool KernelTracer::model_c_import(std::string_view name, const Transfer& transfer) {
  const auto text = [&](unsigned index) { return memory_.c_string_at(number(index)).value_or(""); };
  if (name == "TF_NewKernelBuilder") {
    const unsigned word = memory_.pointer_size();
    const uint64_t builder = memory_.allocate(3 * uint64_t{word});
    for (unsigned i = 0; i < 3; ++i)
      memory_.write(builder + uint64_t{i} * word, word, interpreter_.argument(2 + i));
    builders_[builder] = {.calls = {{transfer.to, text(0)}}, .device = text(1)};
    give(builder);
  } else if (name == "TF_KernelBuilder_TypeConstraint") {
    builders_[number(0)].calls.push_back({transfer.to, text(1), type_codes()});
  } else if (name == "TF_RegisterKernelBuilder") {
    add_kernel(number(1), {number(0), printable(text(0))}, number(1), transfer);
  } else if (name == "TF_GetCode") {
    give(0);
  } else {
    return false;
  }
  return true;
}

bool KernelTracer::begin_method(const Transfer& transfer) {
  auto object = interpreter_.argument(0).number();
  const auto address = interpreter_.argument(1).number();
  // The stack and the heap lie above the library. A size, as operator new takes, does not.
  if (frames_.empty() || !object || !address || *object < program_.image->file.bytes.size() ||
      program_.section_at(*object) != no_atom)
    return false;
  auto word = memory_.c_string_at(*address);
  if (!word || !is_tensorflow_name(*word)) return false;

  // The C API's builder starts with a pointer to the real one.
  const auto inner = builders_.find(memory_.pointer_at(*object).value_or(0));
  if (inner != builders_.end() && !inner->second.device.empty()) object = inner->first;
  KernelTrace& builder = builders_[*object];
  if (is_device(*word)) {
    // What the constructor would have made. Build() is run, and hands it on.
    const uint64_t definition = memory_.allocate(definition_size);
    memory_.write(*object, memory_.pointer_size(), Value::of(definition));
    builder_of_definition_[definition] = *object;
    builder.device = *word;
    builder.time_of_device = time_;
  }
  builder.calls.push_back({transfer.to, std::move(*word), type_codes()});
  method_ = {frames_.size(), *object, *address, interpreter_.abandoned_functions()};
  give(*object);
  return true;
}

// TypeConstraint<float>("T") only calls TypeConstraint("T", DT_FLOAT), and so that call counts.
bool KernelTracer::enters_from_method(const Transfer& transfer, bool is_tiny) {
  if (number(0) != method_->object || number(1) != method_->word) return is_tiny;
  BuilderCall& call = builders_[method_->object].calls.back();
  std::vector<int> codes = type_codes();
  if (!codes.empty() && codes != call.type_codes && call.type_codes.size() <= 1)
    call = {transfer.to, call.word, std::move(codes)};
  return true;
}

bool KernelTracer::should_enter(const Transfer& transfer) {
  if (transfer.is_call) frames_.push_back({transfer.from, ++time_});
  const Symbol* import = memory_.import_at(transfer.to);
  const uint32_t atom =
      import != nullptr ? no_atom : program_.atom_at(program_.image->code_address(transfer.to));
  if (import == nullptr) {
    const bool is_branch = !transfer.is_call && atom == program_.atom_at(transfer.from);
    if (atom == no_atom || is_branch || program_.section_of(atom).role == SectionRole::stubs) return true;
  }
  if (method_)
    return enters_from_method(transfer, atom != no_atom && program_.atoms[atom].size <= tiny_function);
  forget_unregistered_definition(transfer);
  if (end_kernel(transfer)) return false;
  if (effects_ && !effects_->should_enter(transfer)) return false;
  if (import != nullptr && !is_builder_import(import->name)) return !model_c_import(import->name, transfer);

  // AttrConstraint<bool>("name", true) would pass for a constraint to float.
  const bool takes_word =
      import == nullptr || (import->name.find("PKc") != std::string_view::npos &&
                            import->name.find("AttrConstraint") == std::string_view::npos);
  if ((takes_word && begin_method(transfer)) || import == nullptr) return true;
  const uint64_t object = number(0);
  give(import->name.ends_with("5BuildEv") ? memory_.pointer_at(object).value_or(0) : object);
  return false;
}

void KernelTracer::on_return(const Transfer& transfer, Value returned) {
  if (frames_.empty() || frames_.back().call_site != transfer.from) return;
  if (builder_of_definition_.contains(returned.number().value_or(0))) built_ = returned.number();
  // What returns the definition was Build(), though a word happened to be in the next register.
  if (method_ && method_->depth == frames_.size() &&
      builder_of_definition_.contains(returned.number().value_or(0))) {
    builders_[method_->object].calls.pop_back();
    method_.reset();
    frames_.back().result.reset();
  }
  if (const auto result = frames_.back().result) interpreter_.set_result(Value::of(*result));
  if (method_ && method_->depth == frames_.size()) {
    abandoned_in_methods_ += interpreter_.abandoned_functions() - method_->abandoned_before;
    method_.reset();
    // Its other arguments may still be in place, where Build() would seem to take them too. On 32-bit x86
    // they are on the stack, and one place earlier now that the return address is gone.
    const unsigned first = interpreter_.convention().arguments.empty() ? 0 : 1;
    for (unsigned index = first; index < first + 3; ++index) interpreter_.set_argument(index, {});
  }
  frames_.pop_back();
}

InitialiserTrace KernelTracer::trace(uint64_t initialiser) {
  frames_.clear();
  method_.reset();
  builders_.clear();
  builder_of_definition_.clear();
  built_.reset();
  abandoned_in_methods_ = 0;
  result_ = {};
  if (effects_) effects_->start();
  result_.finished =
      interpreter_
          .run({.function = initialiser,
                .explores = true,
                .should_enter = [this](const Transfer& call) { return should_enter(call); },
                .on_return = [this](const Transfer& call, Value returned) { on_return(call, returned); }})
          .has_value();
  result_.ran_out_of_steps = interpreter_.ran_out_of_steps();
  result_.does_nothing_else = effects_ && !result_.kernels.empty() && result_.finished && builders_.empty() &&
                              effects_->were_absent(abandoned_in_methods_);
  return std::move(result_);
}

}  // namespace tare
