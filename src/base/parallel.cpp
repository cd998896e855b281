#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

namespace neap {
namespace {

constexpr std::size_t most_at_once = 16;

enum class Progress { waiting, running, done };

class Run {
 public:
  explicit Run(const std::vector<Task>& tasks) : tasks_(tasks), progress_(tasks.size()) {}

  void work() {
    std::unique_lock lock(mutex_);
    while (outcome_ && has(Progress::waiting)) {
      const auto next = next_ready();
      if (!next && !has(Progress::running)) outcome_ = fail("bug", "tasks wait for each other", "report this as a bug");
      if (!next) {
        if (outcome_) changed_.wait(lock);
        continue;
      }
      progress_[*next] = Progress::running;
      lock.unlock();
      Result<> result = tasks_[*next].run();
      lock.lock();
      progress_[*next] = Progress::done;
      if (outcome_) outcome_ = std::move(result);
      changed_.notify_all();
    }
    changed_.notify_all();
  }

  const Result<>& outcome() const { return outcome_; }

 private:
  bool has(Progress progress) const { return std::ranges::find(progress_, progress) != progress_.end(); }

  std::optional<std::size_t> next_ready() const {
    const auto is_done = [&](std::size_t other) { return progress_[other] == Progress::done; };
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      if (progress_[i] == Progress::waiting && std::ranges::all_of(tasks_[i].after, is_done)) return i;
    }
    return std::nullopt;
  }

  const std::vector<Task>& tasks_;
  std::vector<Progress> progress_;
  Result<> outcome_;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace

Result<> run_in_parallel(const std::vector<Task>& tasks) {
  Run run(tasks);
  {
    std::vector<std::jthread> workers;
    while (workers.size() < std::min(tasks.size(), most_at_once)) workers.emplace_back([&] { run.work(); });
  }
  return run.outcome();
}

Result<> for_each_in_parallel(std::size_t count, const std::function<Result<>(std::size_t)>& call) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&]() -> Result<> {
    for (std::size_t i = next++; i < count; i = next++) {
      if (auto outcome = call(i); !outcome) {
        next = count;
        return outcome;
      }
    }
    return {};
  };
  return run_in_parallel(std::vector(std::min(count, most_at_once), Task{.run = work}));
}

}  // namespace neap
