#pragma once

#include <list>
#include <mutex>

namespace tare {

// The calling thread's own result of `make`, a lambda, whose type tells one use from another. It lives until
// the program ends. A thread_local with a destructor would not do: glibc aborts if it cannot register one.
template <typename Make>
auto& per_thread(Make make) {
  using Object = decltype(make());
  thread_local Object* own = nullptr;
  if (own == nullptr) {
    static std::mutex mutex;
    static std::list<Object> of_all_threads;
    const std::lock_guard lock(mutex);
    own = &of_all_threads.emplace_back(make());
  }
  return *own;
}

}  // namespace tare
