#include "analyzer/support/workers.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace tare {
namespace {

struct Loop {
  const std::function<void(size_t)>& body;
  size_t count;
  size_t serial;
  size_t started = 0;
  size_t finished = 0;
  size_t failed_index = 0;
  std::exception_ptr failure;
};

}  // namespace

struct Workers::Pool {
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<Loop*> open_loops;  // those with an index not yet started, oldest first
  size_t next_serial = 0;
  bool stopping = false;
  std::vector<std::thread> threads;

  void run_one(Loop& loop, std::unique_lock<std::mutex>& lock) {
    const size_t index = loop.started++;
    if (loop.started == loop.count) std::erase(open_loops, &loop);
    lock.unlock();
    std::exception_ptr failure;
    try {
      loop.body(index);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure && (!loop.failure || index < loop.failed_index)) {
      loop.failure = failure;
      loop.failed_index = index;
    }
    if (++loop.finished == loop.count) changed.notify_all();
  }

  void serve() {
    std::unique_lock lock(mutex);
    while (!stopping) {
      if (open_loops.empty()) {
        changed.wait(lock);
      } else {
        run_one(*open_loops.front(), lock);
      }
    }
  }
};

Workers::Workers(unsigned threads) : pool_(std::make_unique<Pool>()) {
  if (threads == 0) threads = std::max(1U, std::thread::hardware_concurrency());
  pool_->threads.reserve(threads);
  for (unsigned i = 1; i < threads; ++i) {
    try {
      pool_->threads.emplace_back([this] { pool_->serve(); });
    } catch (const std::system_error&) {
      break;  // the system allows no more, and fewer give the same result
    }
  }
}

Workers::~Workers() {
  {
    const std::lock_guard lock(pool_->mutex);
    pool_->stopping = true;
  }
  pool_->changed.notify_all();
  for (std::thread& thread : pool_->threads) thread.join();
}

void Workers::for_each(size_t count, const std::function<void(size_t)>& body) {
  if (count == 0) return;
  std::unique_lock lock(pool_->mutex);
  Loop loop{body, count, pool_->next_serial++};
  pool_->open_loops.push_back(&loop);
  if (count > 1) pool_->changed.notify_all();
  while (loop.finished < count) {
    if (loop.started < count) {
      pool_->run_one(loop, lock);
    } else if (!pool_->open_loops.empty() && pool_->open_loops.back()->serial > loop.serial) {
      // Help newer loops only: an older one would bury this caller under a whole outer task.
      pool_->run_one(*pool_->open_loops.back(), lock);
    } else {
      pool_->changed.wait(lock);
    }
  }
  if (loop.failure) std::rethrow_exception(loop.failure);
}

}  // namespace tare
