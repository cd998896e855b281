#include "controller/loop.h"

#include <algorithm>

#include "base/digest.h"
#include "base/log.h"
#include "protocol/layout.h"
#include "provider/programs.h"

namespace neap::controller {

Loop::Loop(Wishes& wishes, Roster& roster, provider::HeadView& provider, provider::NodeEnvironment& environment,
           slurm::Installation slurm, const BootData& boot, std::string program)
    : wishes_(wishes),
      roster_(roster),
      store_(*provider.store),
      bulletin_(provider.bulletin.get()),
      environment_(environment),
      program_(std::move(program)),
      head_(roster, *provider.instances, std::move(slurm)),
      keeper_(head_, provider.pace, boot, program_),
      publisher_(*provider.store, provider.pace.routine),
      access_(*provider.store, wishes.desired().spec.user),
      vault_(environment, Path(layout::controller_state) / "secrets", provider.pace.routine == 0s ? 1s : 5min) {}

Result<> Loop::heed() {
  NEAP_TRY(wishes_.refresh());
  NEAP_TRY(stock_foreign_program());
  const Desired& desired = wishes_.desired();
  for (const auto& pool : desired.spec.login_pools) {
    if (pools_with_keys_.contains(group_name_of(pool))) continue;
    roster_.set_host_keys(group_name_of(pool), NEAP_TRY(load_or_make_host_keys(layout::controller_state, pool.name)));
    pools_with_keys_.insert(group_name_of(pool));
  }
  const Holdings holdings = vault_.holdings_for(desired);
  roster_.set_holdings(holdings);
  unread_secrets_ = holdings.findings;
  keeper_.set_prices(wishes_.prices());
  return keeper_.heed(desired, NEAP_TRY(read_file_if_present(layout::site_settings)).value_or(layout::no_site_settings),
                      holdings.stamp);
}

Result<std::string> Loop::fetch_program(const std::string& digest) {
  auto stored = NEAP_TRY(store_.get(store_key::program(digest)));
  if (!stored || sha256_hex(stored->content) != digest)
    return fail("no_program", "the store lacks the neap that the cluster is to run", "run neap up again");
  return std::move(stored->content);
}

Result<> Loop::stock_foreign_program() {
  const std::string& wanted = program_for(wishes_.desired(), provider::foreign_architecture);
  if (wanted == stocked_ || !provider::architectures_in(wishes_.desired()).contains(provider::foreign_architecture))
    return {};
  if (sha256_of_file(layout::foreign_program) != wanted)
    NEAP_TRY(write_atomically(layout::foreign_program, NEAP_TRY(fetch_program(wanted))));
  stocked_ = wanted;
  return {};
}

Result<> Loop::become_wanted_program() {
  const std::string& wanted = program_for(wishes_.desired(), own_architecture);
  NEAP_TRY(environment_.install_program(NEAP_TRY(fetch_program(wanted))));
  log("restarting as the neap {}", wanted.substr(0, 12));
  return replace_process({.argv = {layout::program, "internal", "controller"}});
}

Duration Loop::pass() {
  const auto began = std::chrono::steady_clock::now();
  auto heeded = heed();
  if (const std::string& wanted = program_for(wishes_.desired(), own_architecture);
      !wanted.empty() && wanted != program_) {
    if (next_program_.passed()) {
      program_outcome_ = become_wanted_program();
      next_program_ = Deadline(10s);
    }
    heeded = program_outcome_;
  }
  fleet::Pass pass = keeper_.pass();
  if (!heeded) {
    pass.status.findings.push_back(
        {.code = "store_unreadable",
         .message = fmt::format("the controller cannot follow the store: {}", heeded.error().cause),
         .fix = heeded.error().fix});
    pass.status.state = ClusterState::degraded;
  }
  if (const auto& warning = head_.disks().warning()) pass.status.findings.push_back(*warning);
  std::ranges::copy(unread_secrets_, std::back_inserter(pass.status.findings));
  release_abandoned_jobs();
  const Duration pause = pass.pause;
  report(std::move(pass));

  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  const std::scoped_lock lock(mutex_);
  ++counters_.passes;
  counters_.pass_seconds += took.count();
  counters_.last_pass = now();
  if (wishes_.is_attended() && wishes_.desired().other) return std::min<Duration>(pause, 100ms);
  // A large cluster at rest is looked at less often.
  return pause < 1s ? pause : std::clamp<Duration>(std::chrono::duration_cast<Duration>(8 * took), pause, 4s);
}

void Loop::release_abandoned_jobs() {
  const Time asked = now();
  if (!next_look_at_jobs_.passed() || !roster_.has_job_waiting_since(asked - 1s)) return;
  next_look_at_jobs_ = Deadline(500ms);
  if (const auto jobs = head_.read_jobs()) roster_.release_abandoned_jobs(*jobs, asked);
}

void Loop::report(fleet::Pass pass) {
  Status& status = pass.status;
  // By then /home is in place, or the operator has a failed head to look at.
  if (status.nodes.front().condition != "booting") {
    if (const auto refreshed = access_.refresh(); !refreshed)
      log("cannot admit an operator: {}", refreshed.error().cause);
  }
  access_.describe(status);
  auto logs = roster_.take_logs();
  for (const auto& [node, console] : pass.consoles) {
    if (!console.empty())
      logs[node] +=
          fmt::format("{} the console of an instance that never reported:\n{}\n", format_time(now()), console);
  }
  for (const auto& event : pass.events) log("{} {}: {}", event.code, event.nodes, event.message);
  if (bulletin_ != nullptr) bulletin_->post(wishes_.desired(), status, logs);
  const auto published = publisher_.publish(status, logs, pass.events);
  const std::string complaint = published ? "" : published.error().cause;
  if (std::exchange(logged_, complaint) != complaint && !published) log("cannot write its status: {}", complaint);
  if (!published) status.findings.push_back({.code = "store_unwritable"});

  const std::scoped_lock lock(mutex_);
  for (const auto& event : pass.events) counters_.events[event.code] += std::max(event.count, 1);
  status_ = std::move(status);
}

std::string Loop::metrics() const {
  const std::scoped_lock lock(mutex_);
  return fleet::render_metrics(status_, counters_);
}

}  // namespace neap::controller
