// What providers promise. Every suite needs a cluster named test with the nodeset q/c. Contract, Aws, Google and Local
// run on the operator's machine, for the provider that PROVIDER names. Node runs as root on one of the cluster's nodes.

#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>

#include "base/digest.h"
#include "base/testing.h"
#include "base/text.h"
#include "protocol/layout.h"
#include "provider/provider.h"

namespace neap::provider {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const GroupName nodeset("q/c");

Location location() {
  return {.provider = parse_provider(environment_variable("PROVIDER").value()).value(),
          .home = environment_variable("NEAP_HOME").value()};
}

Cluster open(const std::string& name = "test") { return open_cluster(location(), ClusterName(name)).value(); }

std::map<InstanceId, Instance> listed(Cluster& cluster, std::span<const InstanceId> known) {
  std::map<InstanceId, Instance> all;
  const auto instances = cluster.instances->list(known).value();
  for (const auto& instance : instances) all[instance.id] = instance;
  return all;
}

Desired stored(const Cluster& cluster) {
  return decode<Desired>(cluster.store->get(store_key::desired).value()->content).value();
}

// The instances boot, and wait for a controller that is not there.
LaunchRequest request_for(const GroupName& group, int count = 1) {
  return {
      .group = group,
      .count = count,
      .token = random_hex(16),
      .boot = {
          .provider = location().provider, .controller = Address("10.77.0.3"), .fingerprint = std::string(64, 'a')}};
}

InstanceId launch_one(const Cluster& cluster, const GroupName& group, bool of_other = false) {
  LaunchRequest request = request_for(group);
  request.of_other = of_other;
  const auto outcome = cluster.instances->launch(request);
  EXPECT_TRUE(outcome && !outcome->refusal) << (outcome ? outcome->refusal.value_or(Error{}) : outcome.error()).cause;
  return outcome.value().launched.at(0);
}

Inventory inventory_of(const Cluster& cluster) {
  Inventory all;
  const auto found = cluster.resources->find().value();
  for (const auto& each : found) all[each.key] = each;
  return all;
}

// Makes and updates, but replaces nothing. Gives the kinds that it could not remove because nodes use them.
std::multiset<std::string> converge_in_place(const Cluster& cluster, const Desired& desired) {
  Inventory made = inventory_of(cluster);
  Inventory unneeded = made;
  for (const auto& resource : cluster.resources->graph(desired)) {
    unneeded.erase(resource.key);
    const auto found = made.find(resource.key);
    if (found != made.end() && found->second.marks == resource.marks) continue;
    const auto done = found == made.end() ? cluster.resources->create(resource, desired, made)
                                          : cluster.resources->update(resource, found->second, desired, made);
    EXPECT_TRUE(done) << resource.key.kind << ": " << done.error().cause;
    made[resource.key] = done.value();
  }
  std::multiset<std::string> held;
  for (const auto& [key, found] : unneeded) {
    const auto removed = found.nature == Nature::fixture ? cluster.resources->remove(found) : Result<>{};
    EXPECT_TRUE(removed || removed.error().code == "in_use") << removed.error().cause;
    if (!removed) held.insert(key.kind);
  }
  const Inventory after = inventory_of(cluster);
  for (const auto& resource : cluster.resources->graph(desired))
    EXPECT_EQ(after.at(resource.key).marks, resource.marks) << resource.key.kind;
  return held;
}

TEST(Contract, TheStoreKeepsBytesAndSwapsOnlyWhatWasRead) {
  const Cluster cluster = open();
  ObjectStore& store = *cluster.store;
  const std::string bytes("a\0\xff", 3);
  const std::string key = "contract/a b+%/c";
  EXPECT_FALSE(store.get(key).value());
  const auto first = store.put_if(key, bytes, {}).value();
  ASSERT_TRUE(first);
  EXPECT_EQ(store.get(key).value()->content, bytes);
  EXPECT_FALSE(store.put_if(key, "late", {}).value());
  EXPECT_TRUE(store.put_if(key, "second", *first).value());
  EXPECT_FALSE(store.put_if(key, "stale", *first).value());
  for (const auto* other : {"contract/z", "contract/y", "contracts/x"}) ASSERT_OK(store.put(other, ""));
  EXPECT_THAT(store.list("contract").value(), ElementsAre(key, "contract/y", "contract/z"));
  for (int again = 0; again < 2; ++again) ASSERT_OK(store.remove(key));
  EXPECT_FALSE(store.get(key).value());
}

TEST(Contract, AClusterThatDoesNotExistIsEmpty) {
  const Cluster absent = open("tes");
  EXPECT_FALSE(absent.store->get(store_key::desired).value());
  EXPECT_FALSE(absent.store->put("a", "b"));
  EXPECT_THAT(absent.resources->find().value(), IsEmpty());
  EXPECT_THAT(absent.instances->list({}).value(), IsEmpty());
  EXPECT_THAT(list_clusters(location()).value(), ElementsAre(ClusterName("test")));
}

TEST(Contract, ATokenLaunchesOnceAndTerminatingIsRepeatable) {
  Cluster cluster = open();
  const LaunchRequest request = request_for(nodeset, 3);
  const LaunchOutcome outcome = cluster.instances->launch(request).value();
  ASSERT_EQ(outcome.launched.size(), 3U) << outcome.refusal.value_or(Error{}).cause;
  EXPECT_EQ(cluster.instances->launch(request).value(), outcome);

  std::set<Address> addresses;
  for (const auto& [id, instance] : listed(cluster, outcome.launched)) {
    EXPECT_EQ(instance.group, std::ranges::count(outcome.launched, id) > 0 ? request.group : head_group);
    EXPECT_EQ(instance.state, InstanceState::running);
    EXPECT_LT(std::chrono::abs(now() - instance.launched), 1h);
    addresses.insert(instance.address);
  }
  EXPECT_EQ(addresses.size(), 4U);
  EXPECT_EQ(std::ranges::count(cluster.resources->find().value(), Nature::node, &Found::nature), 3);
  ASSERT_OK(cluster.instances->console_output(outcome.launched[0]));

  auto doomed = outcome.launched;
  doomed.emplace_back("i-00000000000000000");
  for (int again = 0; again < 2; ++again) ASSERT_OK(cluster.instances->terminate(doomed));
  for (const auto& id : outcome.launched)
    EXPECT_EQ(listed(cluster, outcome.launched).at(id).state, InstanceState::terminated);
}

TEST(Contract, WhatIsFoundIsTheGraph) {
  const Cluster cluster = open();
  const Desired desired = stored(cluster);
  EXPECT_EQ(cluster.resources->resolve(desired.spec, desired.spec).value(), desired.spec);
  std::map<ResourceKey, Marks> wanted;
  std::map<ResourceKey, Marks> found;
  for (const auto& resource : cluster.resources->graph(desired)) {
    for (const auto& need : resource.needs) EXPECT_TRUE(wanted.contains(need)) << need.kind;
    wanted[resource.key] = resource.marks;
  }
  const auto all = cluster.resources->find().value();
  for (const auto& each : all) {
    if (each.nature != Nature::node) found[each.key] = each.marks;
    EXPECT_LE(each.stage, std::ranges::find(all, head_resource, &Found::key)->stage);
    EXPECT_GE(each.stage, std::ranges::find(all, store_resource, &Found::key)->stage);
  }
  EXPECT_EQ(found, wanted);
  EXPECT_TRUE(found.contains(volume_resource));
}

TEST(Contract, TheCatalogueKnowsShapes) {
  const Cluster cluster = open();
  const bool is_google = location().provider == ProviderKind::gcp;
  const std::string with_gpu = is_google ? "g2-standard-4" : "g4dn.xlarge";
  const std::string plain = is_google ? "n2-standard-2" : "c5.large";
  EXPECT_EQ(cluster.catalogue->shapes_of({with_gpu, plain}).value().at(with_gpu),
            (Shape{4, 2, 16384, 1, is_google ? "l4" : "t4"}));
  EXPECT_FALSE(cluster.catalogue->shapes_of({plain, "nonsense"}));
}

TEST(Contract, BothSpecsLaunchAndNothingIsTakenFromUnderANode) {
  Cluster cluster = open();
  const Desired before = stored(cluster);
  Desired trying = before;
  Spec& next = trying.other.emplace(before.spec);
  next.login_pools.push_back({.name = "in", .count = 1, .machine = next.scheduling.partitions[0].nodesets[0].machine});
  next.login_pools[0].machine.aws.ssh_from = "192.0.2.0/24";
  next.scheduling.partitions[0].nodesets[0].machine.aws.root.size_gib += 1;
  next.scheduling.partitions[0].nodesets[0].machine.gcp.boot.size_gb += 1;
  const std::string head = inventory_of(cluster).at(head_resource).id;

  EXPECT_THAT(converge_in_place(cluster, trying), IsEmpty());
  cluster.instances->follow(trying);
  const std::vector ids{launch_one(cluster, nodeset), launch_one(cluster, nodeset, true),
                        launch_one(cluster, GroupName("login:in"), true)};

  const Deadline at_once(8s);
  const auto held = converge_in_place(cluster, before);
  EXPECT_FALSE(at_once.passed());
  if (location().provider == ProviderKind::aws) {
    EXPECT_THAT(held, ElementsAre("instance-profile", "role", "security-group"));
  }
  if (location().provider == ProviderKind::gcp) {
    EXPECT_THAT(held, ElementsAre("service-account"));
  }
  for (const auto& id : ids) EXPECT_EQ(listed(cluster, ids).at(id).state, InstanceState::running);
  ASSERT_OK(cluster.instances->terminate(ids));
  EXPECT_THAT(converge_in_place(cluster, before), IsEmpty());
  EXPECT_EQ(inventory_of(cluster).at(head_resource).id, head);
}

TEST(Aws, ResolvingFetchesTheSitesSlurmSettings) {
  const Cluster cluster = open();
  const auto resolved = [&](const IncludeFile& included) {
    Spec spec = stored(cluster).spec;
    spec.scheduling.included = included;
    return cluster.resources->resolve(spec, std::nullopt);
  };
  const Desired fetched{.spec = resolved({.source = "s3://site/slurm.conf"}).value()};
  EXPECT_THAT(fetched.spec.scheduling.included.content, HasSubstr("MaxJobCount=777"));
  EXPECT_EQ(decode<Desired>(encode(fetched)).value(), fetched);
  EXPECT_EQ(resolved({.source = "s3://site/absent", .content = "given"}).value().scheduling.included.content, "given");
  EXPECT_THAT(resolved({.source = "s3://site/absent"}).error().cause, HasSubstr("s3://site/absent"));
  EXPECT_THAT(resolved({.source = "s3://site/large"}).error().cause, HasSubstr("1 MiB"));
}

// There is room for two more c5.large.
TEST(Aws, TooFewAreNone) {
  const Cluster cluster = open();
  LaunchRequest request = request_for(nodeset, 4);
  request.least = 3;
  const LaunchOutcome refused = cluster.instances->launch(request).value();
  EXPECT_THAT(refused.launched, IsEmpty());
  EXPECT_THAT(refused.refusal.value().cause, HasSubstr("InsufficientInstanceCapacity"));
  request = request_for(nodeset, 4);
  request.least = 2;
  EXPECT_EQ(cluster.instances->launch(request).value().launched.size(), 2U);
}

// EC2 learns of a new profile some seconds late.
TEST(Aws, ALaunchThatComesTooSoonAfterAChangeIsRepeatedAndLaunchesOnce) {
  const Cluster cluster = open();
  Desired trying = stored(cluster);
  Partition& queue = trying.other.emplace(trying.spec).scheduling.partitions[0];
  queue.name = "new";
  queue.nodesets[0].machine.instance_types = {"c5.xlarge"};
  converge_in_place(cluster, trying);
  LaunchRequest request = request_for(GroupName("new/c"));
  request.of_other = true;
  const auto launch_patiently = [&](const Cluster& controller) {
    controller.instances->follow(trying);
    EXPECT_EQ(controller.instances->launch(request).error().code, "not_ready");
    Result<LaunchOutcome> outcome;
    wait_until([&] { return (outcome = controller.instances->launch(request)).has_value(); }, Deadline(50s), 500ms);
    return outcome.value().launched;
  };
  const auto launched = launch_patiently(cluster);
  EXPECT_EQ(launched.size(), 1U);
  EXPECT_EQ(launch_patiently(open()), launched);
}

// The nodeset may use the zones a and b. There is room for two more VMs, in b.
TEST(Google, ABatchMovesToAZoneWithRoomAndTooFewAreNone) {
  const Cluster cluster = open();
  LaunchRequest request = request_for(nodeset, 4);
  request.least = 3;
  const LaunchOutcome refused = cluster.instances->launch(request).value();
  EXPECT_THAT(refused.launched, IsEmpty());
  EXPECT_EQ(refused.refusal.value().code, "no_capacity");
  EXPECT_THAT(refused.refusal.value().cause, HasSubstr("ZONE_RESOURCE_POOL_EXHAUSTED"));
  request = request_for(nodeset, 4);
  request.least = 2;
  const LaunchOutcome partial = cluster.instances->launch(request).value();
  ASSERT_EQ(partial.launched.size(), 2U);
  EXPECT_THAT(partial.launched[0].text(), testing::EndsWith(".us-central1-b"));
  EXPECT_EQ(partial.refusal.value().code, "no_capacity");
  EXPECT_EQ(open().instances->launch(request).value(), partial);
}

// Listings show nothing new.
TEST(GoogleLag, AVmThatNoListingShowsIsNotTakenForGone) {
  Cluster cluster = open();
  const std::vector ids{launch_one(cluster, nodeset)};
  EXPECT_FALSE(listed(cluster, {}).contains(ids[0]));
  EXPECT_EQ(listed(cluster, ids).at(ids[0]).state, InstanceState::running);
  ASSERT_OK(open().instances->terminate(ids));
  EXPECT_EQ(listed(cluster, ids).at(ids[0]).state, InstanceState::terminated);
}

// What the script printed, or why it failed.
std::string run_on(const Cluster& cluster, const InstanceId& id, const std::string& script) {
  const auto has_booted = [&] { return cluster.instances->console_output(id).value().contains("booting"); };
  EXPECT_TRUE(wait_until(has_booted, Deadline(60s)));
  Command command =
      cluster.access->exec({.node = {.instance = id}, .as_root = true, .argv = {"sh", "-ec", script}}).value();
  const auto printed = output_of(command, 60s);
  return printed ? std::string(trim(*printed)) : printed.error().cause;
}

TEST(Local, TakesAnImageAUserStorageAndAProgramInPlace) {
  Cluster cluster = open();
  const InstanceId head(inventory_of(cluster).at(head_resource).id);
  const std::string old_program = read_file(environment_variable("PROGRAM").value()).value();
  Desired trying = stored(cluster);
  trying.program = sha256_hex(old_program + "new");
  ASSERT_OK(cluster.store->put(store_key::program(trying.program), old_program + "new"));
  Spec& next = trying.other.emplace(trying.spec);
  next.local.image = environment_variable("DEBIAN_13").value();
  next.user = "ada";
  next.mounts.push_back({.name = "new one", .path = "/new"});
  EXPECT_THAT(cluster.catalogue->slurm_version(next).value().value(), testing::StartsWith("24.11."));
  converge_in_place(cluster, trying);

  const InstanceId usual = launch_one(cluster, nodeset);
  const InstanceId canary = launch_one(cluster, nodeset, true);
  const std::string release(trim(read_file(Path(next.local.image) / "etc/debian_version").value()));
  const std::string look = "cat /etc/debian_version; ls -d /usr/sbin/sshd; grep -c ^ada: /etc/passwd || :";
  EXPECT_EQ(run_on(cluster, canary, look), release + "\n/usr/sbin/sshd\n1");
  EXPECT_EQ(run_on(cluster, usual, look), run_on(cluster, head, look));
  EXPECT_THAT(run_on(cluster, usual, look), testing::EndsWith("sshd\n0"));
  const std::string checksum = fmt::format("sha256sum <{} | cut -c1-64", layout::program);
  EXPECT_EQ(run_on(cluster, usual, checksum), trying.program);
  EXPECT_EQ(run_on(cluster, head, checksum), sha256_hex(old_program));

  const std::string storage = "/run/neap-local/storage/new%20one";
  EXPECT_EQ(
      run_on(cluster, head,
             fmt::format("echo kept >{0}/a; mkdir {0}/own; mount -t tmpfs none {0}/own; touch {0}/own/b", storage)),
      "");
  EXPECT_EQ(run_on(cluster, canary, fmt::format("cat {0}/a; ls {0}/own", storage)), "kept");

  // A controller that has not yet read of the next stage still gets what it means.
  Desired switched = trying;
  std::swap(switched.spec, *switched.other);
  cluster.instances->follow(trying);
  const Found network = inventory_of(cluster).at({"network", "network"});
  ASSERT_OK(cluster.resources->update({.key = network.key}, network, switched, {}));
  EXPECT_THAT(run_on(cluster, launch_one(cluster, nodeset), look), testing::EndsWith("sshd\n0"));
  EXPECT_THAT(run_on(cluster, launch_one(open(), nodeset), look), testing::EndsWith("sshd\n1"));
}

TEST(Local, AShortageLastsUntilItIsClearedAndTooFewAreNone) {
  const Cluster cluster = open();
  ASSERT_OK(cluster.faults->inject(Fault::no_capacity, nodeset, {}));
  const LaunchOutcome refused = cluster.instances->launch(request_for(nodeset)).value();
  EXPECT_THAT(refused.launched, IsEmpty());
  EXPECT_EQ(refused.refusal.value().code, "no_capacity");
  launch_one(cluster, GroupName("q/other"));
  ASSERT_OK(cluster.faults->inject(Fault::clear, {}, {}));
  launch_one(cluster, nodeset);

  LaunchRequest too_many = request_for(nodeset, 1001);
  too_many.least = too_many.count;
  EXPECT_THAT(cluster.instances->launch(too_many).value().launched, IsEmpty());
}

TEST(Local, InstancesHangThawAndDie) {
  Cluster cluster = open();
  const InstanceId id = launch_one(cluster, nodeset);
  EXPECT_EQ(run_on(cluster, id, "setsid sh -c 'while :; do echo >>/proc/1/fd/1; sleep 0.01; done' >/dev/null 2>&1 &"),
            "");
  const auto console_grows_within = [&](Duration time) {
    const std::string before = cluster.instances->console_output(id).value();
    return wait_until([&] { return cluster.instances->console_output(id).value() != before; }, Deadline(time));
  };
  EXPECT_TRUE(console_grows_within(60s));
  ASSERT_OK(cluster.faults->inject(Fault::hang, {}, id));
  EXPECT_TRUE(wait_until([&] { return !console_grows_within(500ms); }, Deadline(10s)));
  EXPECT_THAT(run_on(cluster, id, "true"), HasSubstr("hangs"));
  EXPECT_EQ(listed(cluster, {}).at(id).state, InstanceState::running);
  ASSERT_OK(cluster.faults->inject(Fault::clear, {}, {}));
  EXPECT_TRUE(console_grows_within(60s));
  ASSERT_OK(cluster.faults->inject(Fault::hang, {}, id));
  ASSERT_OK(cluster.instances->terminate({&id, 1}));
  EXPECT_EQ(listed(cluster, {}).at(id).state, InstanceState::terminated);

  const InstanceId victim = launch_one(cluster, nodeset);
  ASSERT_OK(cluster.faults->inject(Fault::kill, {}, victim));
  EXPECT_EQ(listed(cluster, {}).at(victim).state, InstanceState::terminated);
  EXPECT_EQ(cluster.faults->inject(Fault::kill, {}, victim).error().code, "no_instance");
}

// It takes the head, as the controller would end a stray instance before its notice runs out.
TEST(LocalReclaim, ComesAfterItsNotice) {
  Cluster cluster = open();
  const InstanceId head(inventory_of(cluster).at(head_resource).id);
  const Deadline notice(reclaim_notice);
  ASSERT_OK(cluster.faults->inject(Fault::reclaim, {}, head));
  EXPECT_EQ(run_on(cluster, head, "ls /run/neap-local/notices"), "reclaim");
  const auto has_ended = [&] { return listed(cluster, {}).at(head).state == InstanceState::terminated; };
  ASSERT_TRUE(wait_until(has_ended, Deadline(2 * reclaim_notice), 500ms));
  EXPECT_TRUE(notice.passed());
  EXPECT_TRUE(listed(cluster, {}).at(head).reclaimed);
}

std::unique_ptr<NodeEnvironment> this_node() {
  return open_node_environment(decode<BootData>(read_file(layout::boot_data).value()).value()).value();
}

TEST(Node, ARestartEndsTheOldProcessAndReportsOnTheNew) {
  const auto node = this_node();
  const Path marker = "/run/probe.pid";
  const auto slow_to_end =
      fmt::format("trap 'sleep 0.3; exit 1' TERM; echo $$ >{}; while :; do sleep 0.05; done", marker);
  const auto process_id = [&] { return parse_integer(trim(read_file(marker).value_or(""))); };
  ASSERT_OK(node->start_service({.name = "probe", .argv = {"/bin/sh", "-c", slow_to_end}}));
  ASSERT_TRUE(wait_until([&] { return process_id().has_value(); }, Deadline(60s)));
  const auto first = process_id();
  ASSERT_OK(node->restart_service("probe"));
  EXPECT_NE(kill(static_cast<pid_t>(first.value()), 0), 0);
  EXPECT_FALSE(node->service_exit("probe"));
  ASSERT_TRUE(wait_until([&] { return process_id() && process_id() != first; }, Deadline(60s)));

  ASSERT_OK(node->start_service({.name = "probe", .argv = {"/bin/sh", "-c", "exit 3"}}));
  ASSERT_OK(node->restart_service("probe"));
  std::optional<Exit> exit;
  ASSERT_TRUE(wait_until([&] { return (exit = node->service_exit("probe")).has_value(); }, Deadline(60s)));
  EXPECT_EQ(exit.value().status, 3);
  EXPECT_FALSE(node->restart_service("never-started"));
}

TEST(Node, TakesANewProgramAgainAndAgain) {
  const std::string original = read_file(layout::program).value();
  for (const auto& bytes : {original + "new", original}) {
    ASSERT_OK(this_node()->install_program(bytes));
    EXPECT_EQ(sha256_hex(read_file(layout::program).value()), sha256_hex(bytes));
    ASSERT_OK(output_of({.argv = {layout::program, "--version"}}, 60s));
  }
}

TEST(Node, OffersOnlyTheHostKeysThatItIsGiven) {
  const auto node = this_node();
  const ScratchDirectory scratch;
  const Path key = scratch.path() / "key";
  ASSERT_OK(output_of({.argv = {"ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-C", "", "-f", key}}, 60s));
  const std::string public_key = read_file(key.native() + ".pub").value();
  ASSERT_OK(node->install_host_keys(
      {{"ssh_host_ecdsa_key", read_file(key).value()}, {"ssh_host_ecdsa_key.pub", public_key}}));
  if (const auto server = node->ssh_server().value()) {
    ASSERT_OK(node->start_service(*server));
    ASSERT_OK(node->restart_service(server->name));
  }
  std::string offered;
  const auto scan = [&] {
    return !(offered = output_of({.argv = {"ssh-keyscan", "127.0.0.1"}}, 60s).value_or("")).empty();
  };
  ASSERT_TRUE(wait_until(scan, Deadline(60s)));
  auto keys = lines_of(offered);
  std::erase_if(keys, [](std::string_view line) { return line.starts_with('#'); });
  EXPECT_THAT(keys, ElementsAre(fmt::format("127.0.0.1 {}", trim(public_key))));
}

TEST(Node, KnowsWhetherItIsBeingReclaimed) {
  EXPECT_EQ(this_node()->is_being_reclaimed(), environment_variable("RECLAIMED").has_value());
}

TEST(LocalNode, UnmountsBusyStorageAndDeletesNothing) {
  const auto node = this_node();
  const Mount mount{.name = "data", .path = "/data"};
  ASSERT_OK(write_atomically("/data/a", "kept"));
  const Fd busy = open_file("/data/a", 0).value();
  for (int again = 0; again < 2; ++again) ASSERT_OK(node->unmount_shared(mount));
  EXPECT_FALSE(path_exists("/data/a"));
  EXPECT_EQ(read_tail(busy, 0, 4, 3), "ept");
  ASSERT_OK(node->mount_shared({.mounts = {mount}}));
  EXPECT_EQ(read_file("/data/a").value(), "kept");
}

}  // namespace
}  // namespace neap::provider

// A provider runs its helpers as copies of the program that calls it.
int main(int count, char** arguments) {
  const std::vector<std::string> words(arguments, arguments + count);
  if (count > 2 && words[1] == "internal")
    return neap::provider::run_helper(words[2], std::span(words).subspan(3)).value_or(2);
  testing::InitGoogleMock(&count, arguments);
  return RUN_ALL_TESTS();
}
