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
#include "sandbox/namespaces.h"

namespace neap::provider::local {
namespace {

using sandbox::Mode;

constexpr sandbox::HostNumber head_number{4};
constexpr std::size_t bridge_ports = 1000;
constexpr std::size_t remembered_ends = 200;

bool is_running(const Instance& instance) { return instance.state == InstanceState::running; }

Path disk_of(const InstanceId& id) { return folder::stage / "disks" / id.text(); }

std::string read_console(const Fd& console) {
  constexpr off_t limit = 65536;
  const off_t size = lseek(console.get(), 0, SEEK_END);
  std::string text(std::clamp<off_t>(size, 0, limit), '\0');
  const auto got = pread(console.get(), text.data(), text.size(), std::max<off_t>(0, size - limit));
  text.resize(std::max<ssize_t>(got, 0));
  return text;
}

}  // namespace

HostAnswer HostInstances::answer(const HostRequest& request) {
  reap();
  switch (request.verb) {
    case HostVerb::list: return {.reply = list(request.ids)};
    case HostVerb::launch: return {.reply = {.outcome = launch(request.launch, request.digest)}};
    case HostVerb::terminate: terminate(request.ids); return {};
    case HostVerb::console:
    case HostVerb::enter: {
      auto opened = open(request.verb, request.ids);
      return opened ? *std::move(opened) : HostAnswer{.reply = {.error = opened.error()}};
    }
  }
  std::unreachable();
}

HostReply HostInstances::list(std::span<const InstanceId> known) const {
  HostReply reply;
  for (const auto& [id, entry] : entries_) reply.instances.push_back(entry.listed);
  for (const auto& id : known) {
    if (!entries_.contains(id)) reply.instances.push_back({.instance = {.id = id, .state = InstanceState::terminated}});
  }
  return reply;
}

LaunchOutcome HostInstances::launch(const LaunchRequest& request, const std::string& digest) {
  LaunchOutcome outcome;
  std::size_t running = 0;
  bool has_head = false;
  for (const auto& [id, entry] : entries_) {
    if (entry.token == request.token) outcome.launched.push_back(id);
    if (is_running(entry.listed.instance)) ++running;
    if (is_running(entry.listed.instance) && entry.number == head_number) has_head = true;
  }
  if (!outcome.launched.empty()) return outcome;
  LaunchRequest possible = request;
  const std::size_t room =
      request.boot.role == Role::head ? (has_head ? 0 : 1) : bridge_ports - std::min(running, bridge_ports);
  possible.count = std::clamp(request.count, 0, static_cast<int>(room));
  if (possible.count < request.count) {
    outcome.refusal =
        Error{.code = "no_capacity",
              .cause = fmt::format("a local cluster runs one head and at most {} nodes at once", bridge_ports),
              .fix = "ask for fewer nodes"};
  }
  auto booted = boot(possible, digest);
  if (!booted) return {.refusal = booted.error()};
  outcome.launched = *std::move(booted);
  return outcome;
}

Result<std::vector<InstanceId>> HostInstances::boot(const LaunchRequest& request, const std::string& digest) {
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
  const auto firsts = sandbox::boot(image_, machines);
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

sandbox::Machine HostInstances::describe(const Entry& entry, const BootData& boot) const {
  const Instance& instance = entry.listed.instance;
  const Path volume = folder::volumes / "head" / folder::data;
  sandbox::Machine machine{
      .disk = disk_of(instance.id),
      .number = entry.number,
      .private_directories = {inside::root},
      .binds = {{folder::stage / "neap", layout::program}, {volume / "home", inside::home, Mode::writable}},
      .files = {{layout::boot_data, encode(boot)},
                {inside::identity, fmt::format("{} {}\n", instance.id, instance.address)}},
      .init = {layout::program, "internal", "local-init"},
      .console = entry.console.get()};
  for (const auto& name : config_.storage) {
    machine.binds.push_back(
        {folder::storage / folder_name(name) / folder::data, inside::storage / folder_name(name), Mode::writable});
  }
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
    kill(entry.first_process, entry.number == head_number ? SIGTERM : SIGKILL);  // only the head has state to save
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

Result<HostAnswer> HostInstances::open(HostVerb verb, std::span<const InstanceId> ids) const {
  const auto found = ids.size() == 1 ? entries_.find(ids[0]) : entries_.end();
  if (found == entries_.end() || (verb == HostVerb::enter && !is_running(found->second.listed.instance))) {
    return fail("no_instance", "that node's instance is gone", "see which nodes run with neap status");
  }
  if (verb == HostVerb::console) return HostAnswer{.reply = {.console = read_console(found->second.console)}};
  return HostAnswer{.descriptor = NEAP_TRY(sandbox::open_pidfd(found->second.first_process))};
}

}  // namespace neap::provider::local
