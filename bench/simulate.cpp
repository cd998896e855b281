// Runs the simulation.
//   simulate faults|updates FIRST COUNT [BUG]   histories from seeds; with a count of 1, all that happens is printed
//   simulate months FIRST COUNT [BUG]           the same, of a month under caps on spend
//   simulate states|starts                      every state has an owner; from each, a node comes to rest
//   simulate slurm                              the model of Slurm alone, on one node, from commands on standard input

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "base/files.h"
#include "base/text.h"
#include "sim/capped_month.h"
#include "sim/histories.h"
#include "sim/slurm_model.h"
#include "sim/states.h"

namespace neap::sim {
namespace {

const std::map<std::string_view, PlantedBug> bugs{{"failed-listing-is-empty", PlantedBug::failed_listing_is_empty},
                                                  {"no-idempotency-token", PlantedBug::no_idempotency_token},
                                                  {"no-latch-cure", PlantedBug::no_latch_cure},
                                                  {"spend-not-kept", PlantedBug::spend_not_kept}};

int run_cases(const std::function<Ending(std::int64_t, const Trace&)>& one, std::int64_t first, std::int64_t count) {
  const Trace trace = count == 1 ? [](const std::string& line) { fmt::print("{}\n", line); } : Trace();
  std::atomic next = first;
  std::mutex mutex;
  std::map<std::int64_t, std::string> violations;
  Duration slowest{};
  const auto work = [&] {
    for (auto seed = next++; seed < first + count; seed = next++) {
      const Ending ending = one(seed, trace);
      const std::scoped_lock lock(mutex);
      if (!ending.violation.empty()) violations[seed] = ending.violation;
      slowest = std::max(slowest, ending.recovery);
    }
  };
  {
    std::vector<std::jthread> workers;
    workers.reserve(std::thread::hardware_concurrency());
    while (workers.size() < std::thread::hardware_concurrency()) workers.emplace_back(work);
  }
  int shown = 0;
  for (const auto& [seed, violation] : violations) {
    if (++shown <= 30) fmt::print("seed {}: {}\n", seed, violation);
  }
  fmt::print("{} of {} passed", count - std::ssize(violations), count);
  fmt::print("{}\n", slowest == 0ms
                         ? ""
                         : fmt::format("; capacity was back {} s after the last fault at the latest", slowest / 1s));
  return violations.empty() ? 0 : 1;
}

// After each command, and a few seconds: the node's state, and that of its job.
int run_slurm(std::string_view script) {
  const NodeName node("n-1");
  SlurmModel slurm;
  slurm.configure({.partitions = {{.name = "p", .nodesets = {{.dynamic_nodes = {.prefix = "n-", .count = 1}}}}}});
  Time now(1h);
  Slurmd slurmd = Slurmd::dead;
  for (const auto command : words_of(script)) {
    using enum slurm::Transition;
    for (const auto transition : {power_up, power_down, power_down_force, resume, drain, down}) {
      if (command == name_of(transition))
        slurm.change(node, transition, transition == drain || transition == down ? "test" : "", now);
    }
    const int job = slurm.jobs.empty() ? 0 : slurm.jobs.rbegin()->first;
    if (command == "noresp") slurm.set_not_responding(node);
    if (command == "restart") slurm.restart(now);
    if (command == "submit") slurm.submit("p", 1, 1h);
    if (command == "cancel") slurm.cancel(job);
    if (command == "requeue") slurm.change(job, slurm::JobChange::requeue, now);
    if (command == "start_now") slurm.change(job, slurm::JobChange::start_now, now);
    if (command == "boot") slurm.register_node(node, now, now);
    if (command == "boot" || command == "kill") slurmd = command == "boot" ? Slurmd::alive : Slurmd::dead;
    for (int ticks = 0; ticks < 4; ++ticks) slurm.tick(now += 1s, [&](const NodeName&) { return slurmd; });
    const auto jobs = slurm.job_reports(now);
    fmt::print("{} {}\n", slurm.nodes.at(node).state(),
               jobs.empty() ? "-" : fmt::format("{}/{}", jobs.back().state, jobs.back().restarts));
  }
  return 0;
}

int run(const std::vector<std::string_view>& arguments) {
  const auto number = [&](std::size_t i, std::int64_t usual) {
    return i < arguments.size() ? parse_integer(arguments[i]).value_or(-1) : usual;
  };
  const auto bug = arguments.size() > 3 ? bugs.find(arguments[3]) : bugs.end();
  const bool is_valid =
      !arguments.empty() && number(1, 0) >= 0 && number(2, 1) > 0 && (arguments.size() <= 3 || bug != bugs.end());
  const std::string_view kind = is_valid ? arguments[0] : "";
  const PlantedBug planted = bug == bugs.end() ? PlantedBug::none : bug->second;
  if (kind == "slurm") return run_slurm(read_all(STDIN_FILENO, "the commands").value_or(""));
  if (kind == "faults")
    return run_cases([&](std::int64_t seed, const Trace& trace) { return history_of_faults(seed, planted, trace); },
                     number(1, 1), number(2, 1));
  if (kind == "months")
    return run_cases(
        [&](std::int64_t seed, const Trace& trace) { return history_of_a_capped_month(seed, 31, planted, trace); },
        number(1, 1), number(2, 1));
  if (kind == "updates") return run_cases(history_of_an_update, number(1, 1), number(2, 1));
  if (kind == "starts") return run_cases(history_from_a_state, number(1, 0), number(2, start_count()));
  if (kind == "states")
    return run_cases([](std::int64_t state, const Trace&) { return Ending{ownerless_in_state(state)}; }, number(1, 0),
                     number(2, state_count()));
  fmt::print(stderr, "usage: simulate faults|updates|months|states|starts [FIRST COUNT [BUG]], or simulate slurm\n");
  return 2;
}

}  // namespace
}  // namespace neap::sim

int main(int argc, char** argv) { return neap::sim::run({argv + 1, argv + argc}); }
