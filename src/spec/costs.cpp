#include "spec/costs.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace neap {
namespace {

constexpr std::array tables{&Prices::on_demand, &Prices::spot, &Prices::storage};

// A gp3 volume's price covers this much.
constexpr int free_iops = 3000;
constexpr int free_throughput = 125;

std::optional<double> unless_zero(int size) { return size > 0 ? std::optional<double>(size) : std::nullopt; }

void add_ebs(std::vector<Charge>& charges, const std::string& type, int gib, int iops, int throughput) {
  charges.push_back({type, unless_zero(gib)});
  const int paid_iops = type == "gp3" ? iops - free_iops : type.starts_with("io") ? std::max(iops, 100) : 0;
  if (paid_iops > 0) charges.push_back({type + "-iops", paid_iops});
  if (type == "gp3" && throughput > free_throughput)
    charges.push_back({"gp3-throughput", throughput - free_throughput});
}

std::string lustre_price(const AwsStore& store) {
  if (store.lustre.deployment.empty()) return "lustre-restored";
  if (store.lustre.deployment.starts_with("SCRATCH")) return "lustre-scratch";
  return fmt::format("lustre-{}-{}{}", lower_case(store.type), store.throughput,
                     store.lustre.drive_cache == "READ" ? "-cache" : "");
}

Holding holding_of(const Mount& mount) {
  const AwsStore& store = mount.aws_store;
  Holding holding{.name = mount.name};
  if (mount.kind == "ebs") {
    for (int i = 0; i < mount.aws.volumes; ++i)
      add_ebs(holding.charges, store.type, store.size_gib, store.iops, store.throughput);
  } else if (mount.kind == "efs") {
    holding.charges.push_back({.price = "efs"});
    if (store.throughput > 0) holding.charges.push_back({"efs-throughput", store.throughput});
  } else {
    holding.charges.push_back({lustre_price(store), unless_zero(store.size_gib)});
  }
  return holding;
}

// Most tiers have two names.
std::string filestore_price(const std::string& tier) {
  if (tier == "BASIC_SSD" || tier == "PREMIUM") return "filestore-basic-ssd";
  if (tier == "ZONAL" || tier == "HIGH_SCALE_SSD") return "filestore-zonal";
  return tier == "REGIONAL" || tier == "ENTERPRISE" ? "filestore-regional" : "filestore-basic-hdd";
}

Holding holding_of(const GcpStore& store) {
  const auto size = unless_zero(store.size_gb);
  switch (store.kind) {
    case GcpStoreKind::filestore: return {store.name, {{filestore_price(store.tier), size}}};
    case GcpStoreKind::lustre: return {store.name, {{fmt::format("managed-lustre-{}", store.throughput), size}}};
    case GcpStoreKind::bucket: return {store.name, {{.price = "bucket"}}};
    case GcpStoreKind::nfs_server:
      return {store.name, {{store.tier, size}}, Machine{.instance_types = {store.server_type}, .gcp = store.server}};
  }
  std::unreachable();
}

Cost usual_hour(const Prices& prices, const Machine& machine) { return node_hour(prices, machine, market_of(machine)); }

// Those beyond the static nodes, from the nodesets in their order.
Cost spares_hour(const Prices& prices, const Partition& queue) {
  int spares = queue.spare_nodes;
  for (const Nodeset& nodeset : queue.nodesets) spares -= nodeset.static_nodes.count;
  Cost cost;
  for (const Nodeset& nodeset : queue.nodesets) {
    const int count = std::clamp(spares, 0, nodeset.dynamic_nodes.count);
    cost += usual_hour(prices, nodeset.machine) * count;
    spares -= count;
  }
  return cost;
}

}  // namespace

std::vector<Charge> disks_of(const Machine& machine) {
  std::vector<Charge> charges;
  if (const AwsDisk& root = machine.aws.root; root.size_gib > 0)
    add_ebs(charges, root.type, root.size_gib, root.iops, root.throughput);
  const GcpMachine& gcp = machine.gcp;
  if (!gcp.template_link.empty()) return {{.price = "template-disks"}};
  if (gcp.boot.size_gb > 0 || !gcp.zones.empty()) charges.push_back({gcp.boot.type, unless_zero(gcp.boot.size_gb)});
  for (const GcpDisk& disk : gcp.disks) charges.push_back({disk.type, unless_zero(disk.size_gb)});
  return charges;
}

std::vector<Holding> holdings_of(const Spec& spec) {
  std::vector<Holding> holdings;
  if (spec.aws.volume_gib > 0) holdings.push_back({.charges = {{"gp3", spec.aws.volume_gib}}});
  for (const Mount& mount : spec.mounts) {
    if (!mount.aws.store.empty() && mount.aws.existing.empty()) holdings.push_back(holding_of(mount));
  }
  if (spec.provider != ProviderKind::gcp) return holdings;
  holdings.push_back({.charges = {{spec.gcp.state_disk.type, spec.gcp.state_disk.size_gb}}});
  for (const GcpStore& store : spec.gcp.stores) holdings.push_back(holding_of(store));
  return holdings;
}

Estimate storage_month(const Prices& prices, const std::vector<Charge>& charges) {
  Estimate month;
  for (const auto& [name, amount] : charges) {
    const auto price = prices.storage.find(name);
    if (price == prices.storage.end()) {
      month.unpriced.insert(name);
    } else if (amount) {
      month.known += price->second * *amount;
    } else if (price->second > 0) {
      month.unpriced.insert(fmt::format("{} (size unknown; {} a GiB-month)", name, format_dollars(price->second)));
    }
  }
  return month;
}

Cost standing_hour(const Prices& prices, const Spec& spec) {
  Cost cost;
  for (const Holding& holding : holdings_of(spec)) {
    cost.storage += storage_month(prices, holding.charges) * (1 / hours_in_a_month);
    if (holding.server) cost += usual_hour(prices, *holding.server);
  }
  return cost;
}

Cost idle_hour(const Prices& prices, const Spec& spec) {
  Cost cost = standing_hour(prices, spec);
  for (const Group& group : groups_of(spec))
    cost += usual_hour(prices, group.machine) * static_cast<double>(group.static_nodes.size());
  for (const Partition& queue : spec.scheduling.partitions) cost += spares_hour(prices, queue);
  return cost;
}

Cost full_hour(const Prices& prices, const Spec& spec) {
  Cost cost = standing_hour(prices, spec);
  for (const Group& group : groups_of(spec)) {
    const Market market = falls_back(spec, group) ? Market::on_demand : market_of(group.machine);
    cost += node_hour(prices, group.machine, market) *
            static_cast<double>(group.static_nodes.size() + group.dynamic_nodes.size());
  }
  return cost;
}

Estimate static_hour(const Prices& prices, const Spec& spec) {
  Estimate cost;
  for (const Partition& queue : spec.scheduling.partitions) {
    for (const Nodeset& nodeset : queue.nodesets)
      cost += usual_hour(prices, nodeset.machine).compute * nodeset.static_nodes.count;
  }
  return cost;
}

std::optional<Floor> floor_for(const Prices& prices, const Spec& spec, const Partition& queue, int job_nodes) {
  if (!queue.borrowed.empty()) return std::nullopt;
  Floor floor{.nodes = static_hour(prices, spec).known};
  std::multimap<Dollars, int> counts_by_price;
  for (const Nodeset& nodeset : queue.nodesets) {
    const Estimate each = usual_hour(prices, nodeset.machine).compute;
    if (!each.is_whole()) return std::nullopt;
    job_nodes -= nodeset.static_nodes.count;
    counts_by_price.emplace(each.known, nodeset.dynamic_nodes.count);
  }
  if (job_nodes <= 0) return floor;
  for (const auto& [price, count] : counts_by_price) {
    floor.nodes += price * std::min(job_nodes, count);
    job_nodes -= std::min(job_nodes, count);
  }
  for (const Partition& other : spec.scheduling.partitions) {
    if (other.name != queue.name) floor.spares += spares_hour(prices, other).compute.known;
  }
  return floor;
}

Prices wanted_prices(const Spec& spec) {
  Prices wanted;
  const auto want_machine = [&](const Machine& machine, Market market) {
    PriceTable& table = market == Market::spot ? wanted.spot : wanted.on_demand;
    for (const auto& type : machine.instance_types) table[type];
    if (machine.gcp.accelerators > 0) table[machine.gcp.accelerator_type];
    for (const Charge& charge : disks_of(machine)) wanted.storage[charge.price];
  };
  for (const Group& group : groups_of(spec)) {
    want_machine(group.machine, market_of(group.machine));
    if (falls_back(spec, group)) want_machine(group.machine, Market::on_demand);
  }
  for (const Holding& holding : holdings_of(spec)) {
    for (const Charge& charge : holding.charges) wanted.storage[charge.price];
    if (holding.server) want_machine(*holding.server, market_of(*holding.server));
  }
  return wanted;
}

Prices missing_from(const Prices& known, Prices wanted) {
  for (const auto table : tables)
    std::erase_if(wanted.*table, [&](const auto& each) { return (known.*table).contains(each.first); });
  return wanted;
}

Prices selection_of(const Prices& known, const Prices& wanted) {
  return missing_from(missing_from(wanted, known), known);
}

void fill_in(Prices& prices, const Prices& more) {
  if (missing_from(prices, more).empty()) return;
  for (const auto table : tables) (prices.*table).insert((more.*table).begin(), (more.*table).end());
  if (more.as_of != Time()) prices.as_of = prices.as_of == Time() ? more.as_of : std::min(prices.as_of, more.as_of);
}

std::string queue_of(const GroupName& group) {
  const auto slash = group.text().find('/');
  return slash == std::string::npos ? "" : group.text().substr(0, slash);
}

// A local cluster has no markets, but rehearses the fallback. A user's own template fixes the market.
bool falls_back(const Spec& spec, const Group& group) {
  return std::ranges::count(spec.fallback_queues, queue_of(group.name)) > 0 &&
         group.machine.gcp.template_link.empty() &&
         (spec.provider == ProviderKind::local || market_of(group.machine) == Market::spot);
}

}  // namespace neap
