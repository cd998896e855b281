#include "provider/local/host_instances.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/digest.h"
#include "base/text.h"
#include "protocol/layout.h"
#include "provider/local/init.h"
#include "provider/local/paths.h"
#include "provider/local/stage.h"
#include "sandbox/namespaces.h"

namespace neap::provider::local {
namespace {

using sandbox::Mode;

constexpr sandbox::HostNumber head_number{4};
constexpr std::size_t bridge_ports = 1000;
constexpr std::size_t remembered_ends = 200;

bool is_running(const Instance& instance) { return instance.state == InstanceState::running; }

Path disk_of(const InstanceId& id) { return folder::stage / "disks" / id.text(); }

Path notices_of(const InstanceId& id) { return disk_of(id) / "notices"; }

std::string read_console(const Fd& console) { return read_tail(console, 0, lseek(console.get(), 0, SEEK_END), 65536); }

Result<StagedSystem> system_for(const HostRequest& request) {
  System system = request.system.value_or(System{});
  if (!request.system) {
    const auto systems = NEAP_TRY(decode<HostConfig>(NEAP_TRY(read_file(folder::host_config)))).systems();
    system = request.launch.of_other ? systems.back() : systems.front();
  }
  if (auto staged = NEAP_TRY(find_on_stage(system))) return *std::move(staged);
  return fail("not_ready", fmt::format("the image {} has not been prepared for the user {}", system.image, system.user),
              "if no neap up is running, run it again");
}

}  // namespace

HostAnswer HostInstances::answer(const HostRequest& request) {
  reap();
  auto answered = carry_out(request);
  return answered ? *std::move(answered) : HostAnswer{.reply = {.error = answered.error()}};
}

Result<HostAnswer> HostInstances::carry_out(const HostRequest& request) {
  HostAnswer answer;
  switch (request.verb) {
    case HostVerb::list: answer.reply = list(request.ids); break;
    case HostVerb::launch: answer.reply.outcome = NEAP_TRY(launch(request)); break;
    case HostVerb::terminate: terminate(request.ids); break;
    case HostVerb::inject: NEAP_TRY(inject(request)); break;
    case HostVerb::console: answer.reply.console = read_console(NEAP_TRY(find(request.ids, false))->console); break;
    case HostVerb::enter: {
      const Entry* entry = NEAP_TRY(find(request.ids, true));
      if (entry->hangs)
        return fail("hung", "that node hangs, as neap inject made it", "thaw it with neap inject NAME clear all");
      answer.descriptor = NEAP_TRY(sandbox::open_pidfd(entry->first_process));
    }
  }
  return answer;
}

HostReply HostInstances::list(std::span<const InstanceId> known) const {
  HostReply reply;
  for (const auto& [id, entry] : entries_) reply.instances.push_back(entry.listed);
  for (const auto& id : known) {
    if (!entries_.contains(id)) reply.instances.push_back({.instance = {.id = id, .state = InstanceState::terminated}});
  }
  return reply;
}

Result<LaunchOutcome> HostInstances::launch(const HostRequest& request) {
  LaunchOutcome earlier;
  for (const auto& [id, entry] : entries_) {
    if (entry.token == request.launch.token) earlier.launched.push_back(id);
  }
  if (!earlier.launched.empty()) return earlier;
  return launch_anew(request.launch, request.digest, NEAP_TRY(system_for(request)));
}

LaunchOutcome HostInstances::launch_anew(const LaunchRequest& request, const std::string& digest,
                                         const StagedSystem& system) {
  // An injected shortage is one of Spot instances.
  if (shortages_.contains(request.group) && !request.falls_back) {
    return {.refusal = Error{.code = "no_capacity",
                             .cause = fmt::format("there is no capacity for {}, as neap inject made it", request.group),
                             .fix = "end the shortage with neap inject NAME clear all"}};
  }
  std::size_t running = 0;
  bool has_head = false;
  for (const auto& [id, entry] : entries_) {
    if (is_running(entry.listed.instance)) ++running;
    if (is_running(entry.listed.instance) && entry.number == head_number) has_head = true;
  }
  LaunchOutcome outcome;
  LaunchRequest possible = request;
  const std::size_t room =
      request.boot.role == Role::head ? (has_head ? 0 : 1) : bridge_ports - std::min(running, bridge_ports);
  possible.count = std::clamp(request.count, 0, static_cast<int>(room));
  if (possible.count < request.count) {
    outcome.refusal =
        Error{.code = "no_capacity",
              .cause = fmt::format("a local cluster runs one head and at most {} nodes at once", bridge_ports),
              .fix = "ask for fewer nodes"};
    if (possible.count < request.least) return outcome;
  }
  auto booted = boot(possible, digest, system);
  if (!booted) return {.refusal = booted.error()};
  outcome.launched = *std::move(booted);
  return outcome;
}

Result<std::vector<InstanceId>> HostInstances::boot(const LaunchRequest& request, const std::string& digest,
                                                    const StagedSystem& system) {
  std::vector<Entry> batch(request.count);
  for (auto& entry : batch) {
    entry.console = Fd(memfd_create("console", MFD_CLOEXEC));
    NEAP_TRY(checked(fcntl(entry.console.get(), F_SETFL, O_APPEND), "make a console"));
  }
  std::vector<sandbox::Machine> machines;
  std::vector<Entry*> all;
  for (auto& entry : batch) {
    entry.token = request.token;
    entry.number = request.boot.role == Role::head ? head_number : addresses_.take();
    entry.listed = {.instance = {.id = InstanceId("local-" + random_hex(12)),
                                 .group = request.group,
                                 .address = sandbox::address_of(entry.number),
                                 .launched = now()},
                    .digest = digest};
    machines.push_back(describe(entry, request.boot));
    all.push_back(&entry);
  }
  const auto firsts = [&]() -> Result<std::vector<pid_t>> {
    for (const auto& entry : batch) NEAP_TRY(make_directory(notices_of(entry.listed.instance.id)));
    return sandbox::boot(system.layers, machines);
  }();
  if (!firsts) {
    clear_away(all);
    return Failure(firsts.error());
  }
  std::vector<InstanceId> ids;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    batch[i].first_process = (*firsts)[i];
    ids.push_back(batch[i].listed.instance.id);
    entries_.emplace(ids.back(), std::move(batch[i]));
  }
  std::ranges::sort(ids);
  return ids;
}

sandbox::Machine HostInstances::describe(const Entry& entry, const BootData& boot) {
  const Instance& instance = entry.listed.instance;
  const Path volume = folder::volumes / "head" / folder::data;
  sandbox::Machine machine{.disk = disk_of(instance.id),
                           .number = entry.number,
                           .private_directories = {inside::root},
                           .binds = {{folder::staged_program, layout::program},
                                     {notices_of(instance.id), inside::notices},
                                     {volume / "home", inside::home, Mode::writable},
                                     {folder::staged_storage, inside::storage, Mode::writable}},
                           .files = {{layout::boot_data, encode(boot)},
                                     {inside::program_note, read_file(folder::staged_program_note).value_or("")},
                                     {inside::identity, fmt::format("{} {}\n", instance.id, instance.address)}},
                           .init = {layout::program, "internal", "local-init"},
                           .console = entry.console.get()};
  // Each role gets what its cloud identity would allow.
  if (boot.role != Role::head) {
    machine.binds.push_back({folder::store / store_key::scripts, inside::store / store_key::scripts});
    return machine;
  }
  machine.binds.insert(machine.binds.end(),
                       {{folder::store, inside::store},
                        {folder::store / store_key::reports, inside::store / store_key::reports, Mode::writable},
                        {folder::host_socket, inside::host_socket},
                        {volume, inside::volume, Mode::writable}});
  return machine;
}

void HostInstances::terminate(std::span<const InstanceId> ids) {
  bool any = false;
  for (auto& [id, entry] : entries_) {
    if (!is_running(entry.listed.instance) || std::ranges::find(ids, id) == ids.end()) continue;
    // Only the head has state to save.
    kill(entry.first_process, entry.number == head_number && !entry.hangs ? SIGTERM : SIGKILL);
    entry.listed.instance.state = InstanceState::terminating;
    any = true;
  }
  if (!any) return;
  const auto is_terminating = [](const auto& item) {
    return item.second.listed.instance.state == InstanceState::terminating;
  };
  const auto all_ended = [&] {
    reap();
    return std::ranges::none_of(entries_, is_terminating);
  };
  if (wait_until(all_ended, Deadline(longest_shutdown))) return;
  for (const auto& item : entries_) {
    if (is_terminating(item)) kill(item.second.first_process, SIGKILL);
  }
  // One that a suspended `neap exec` holds up stays terminating, and is reaped later.
  wait_until(all_ended, Deadline(5s));
}

void HostInstances::reap() {
  std::vector<Entry*> ended;
  std::vector<std::pair<Time, InstanceId>> remembered;
  for (auto& [id, entry] : entries_) {
    Instance& instance = entry.listed.instance;
    if (is_running(instance) && entry.notice && entry.notice->passed()) {
      kill(entry.first_process, SIGKILL);
      instance.state = InstanceState::terminating;
      instance.reason = "it was reclaimed, as neap inject asked";
      instance.reclaimed = true;
    }
    if (instance.state == InstanceState::terminated) {
      remembered.emplace_back(instance.launched, id);
    } else if (poll_exit(entry.first_process)) {
      if (is_running(instance))
        instance.reason = fmt::format("its console ends with: {}", last_lines(read_console(entry.console), 1));
      instance.state = InstanceState::terminated;
      ended.push_back(&entry);
    }
  }
  clear_away(ended);
  std::ranges::sort(remembered, std::greater{});
  for (std::size_t i = remembered_ends; i < remembered.size(); ++i) entries_.erase(remembered[i].second);
}

void HostInstances::clear_away(std::span<Entry* const> ended) {
  std::vector<sandbox::HostNumber> numbers;
  for (const Entry* entry : ended) {
    numbers.push_back(entry->number);
    addresses_.give_back(entry->number);
    // What cannot be removed now goes with the host process, whose memory holds it.
    std::ignore = remove_tree(disk_of(entry->listed.instance.id));
  }
  sandbox::remove_links(numbers);
}

Result<> HostInstances::inject(const HostRequest& request) {
  switch (request.fault) {
    case Fault::no_capacity: shortages_.insert(request.group); return {};
    case Fault::kill: {
      Entry* entry = NEAP_TRY(find(request.ids, true));
      entry->listed.instance.reason = "neap inject killed it";
      kill(entry->first_process, SIGKILL);
      terminate(request.ids);
      return {};
    }
    case Fault::hang: {
      Entry* entry = NEAP_TRY(find(request.ids, true));
      entry->hangs = true;
      return sandbox::signal_all(entry->first_process, SIGSTOP);
    }
    case Fault::reclaim: {
      Entry* entry = NEAP_TRY(find(request.ids, true));
      if (!entry->notice) entry->notice.emplace(reclaim_notice);
      return write_atomically(notices_of(entry->listed.instance.id) / inside::reclaim_notice.filename(), "");
    }
    case Fault::clear:
      shortages_.clear();
      for (auto& [id, entry] : entries_) {
        if (entry.hangs && is_running(entry.listed.instance))
          NEAP_TRY(sandbox::signal_all(entry.first_process, SIGCONT));
        entry.hangs = false;
      }
      return {};
  }
  std::unreachable();
}

Result<HostInstances::Entry*> HostInstances::find(std::span<const InstanceId> ids, bool only_running) {
  const auto found = ids.size() == 1 ? entries_.find(ids[0]) : entries_.end();
  if (found == entries_.end() || (only_running && !is_running(found->second.listed.instance))) {
    return fail("no_instance", "that node's instance is gone", "see which nodes run with neap status");
  }
  return &found->second;
}

}  // namespace neap::provider::local
