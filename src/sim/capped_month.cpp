#include "sim/capped_month.h"

#include <algorithm>

#include "sim/cluster_model.h"
#include "spec/costs.h"

namespace neap::sim {
namespace {

constexpr Time next_month = std::chrono::sys_days(std::chrono::year(2020) / 2 / 1);
constexpr Duration longest_job = 6h;
// A launch may be carried out this long after it was decided: after throttling, or a restart.
constexpr Duration longest_delay = 15min;
constexpr Dollars rounding = 1e-6;

const Prices prices{.on_demand = {{"small", 0.4}, {"large", 1.7}, {"head", 0.05}}, .spot = {{"small", 0.1}}};

Partition queue_of_type(const std::string& name, const std::string& type, int statics) {
  return {.name = name,
          .nodesets = {{.name = "c",
                        .machine = {.instance_types = {type}, .aws = {.spot = type == "small"}},
                        .static_nodes = {.prefix = name + "-st-", .count = statics},
                        .dynamic_nodes = {.prefix = name + "-dy-", .count = 4}}}};
}

Spec capped_spec(Dice& dice, int days) {
  Spec spec{.provider = ProviderKind::aws, .head = {.instance_types = {"head"}}, .fallback_queues = {"spot"}};
  spec.scheduling = {
      .partitions = {queue_of_type("spot", "small", dice.between(0, 1)), queue_of_type("big", "large", 0)},
      .idle_time = 10min,
      .boot_timeout = 10min};
  spec.scheduling.partitions[0].spare_nodes = dice.between(0, 2);
  spec.scaling = static_cast<Scaling>(dice.between(0, 2));
  spec.caps = {.per_hour = 0.1 * dice.between(40, 55), .per_month = days * dice.between(15, 25)};
  return spec;
}

class CappedMonth {
 public:
  CappedMonth(std::uint64_t seed, int days, PlantedBug bug, const Trace& trace)
      : cluster_(seed, bug, trace), start_(next_month - 24h * days) {
    cluster_.set_time(start_);
    cluster_.create(capped_spec(cluster_.dice, days));
    cluster_.prices = prices;
    cluster_.after_launch = [this] { check_launch(); };
    cluster_.mishaps.kinds = {Mishap::shortage};
    for (const Mishap kind : {Mishap::controller_crash, Mishap::throttling, Mishap::lost_reply, Mishap::stale_listing,
                              Mishap::empty_listing, Mishap::partial_listing}) {
      if (cluster_.dice.one_in(2)) cluster_.mishaps.kinds.insert(kind);
    }
  }

  Ending run() {
    while (cluster_.violation.empty() && cluster_.time() < next_month - 30min) step();
    check_month();
    const int before = cluster_.cloud.started;
    while (cluster_.violation.empty() && cluster_.time() < next_month + 6h) step();
    if (cluster_.cloud.started == before) cluster_.violate("nothing was launched in the new month");
    return {cluster_.violation};
  }

 private:
  const Caps& caps() const { return cluster_.desired.spec.caps; }

  Dollars rate() const {
    Dollars sum = 0;
    for (const auto& [id, instance] : cluster_.cloud.instances) {
      if (!instance.is_running() || instance.listed.group == head_group) continue;
      const bool is_small = instance.listed.group.text() == "spot/c";
      sum += (is_small && !instance.fell_back ? prices.spot : prices.on_demand).at(is_small ? "small" : "large");
    }
    return sum;
  }

  void check_launch() {
    const Dollars ahead = spent_ + rate() * hours_in(1h - longest_delay);
    cluster_.note(fmt::format("{} an hour, {} this month", format_dollars(rate()), format_dollars(spent_)));
    if (rate() > *caps().per_hour + rounding)
      cluster_.violate(fmt::format("a launch passed the hourly cap: {}", format_dollars(rate())));
    if (ahead > *caps().per_month + rounding)
      cluster_.violate(fmt::format("a launch passed the monthly cap: {} of {}", format_dollars(ahead),
                                   format_dollars(*caps().per_month)));
  }

  void check_month() {
    const Dollars cap = *caps().per_month;
    const Dollars counted = cluster_.status.spend.value_or(Spend{}).month.known;
    cluster_.note(fmt::format("{} spent and {} counted, under a cap of {}; {} launches, {} restarts",
                              format_dollars(spent_), format_dollars(counted), format_dollars(cap),
                              cluster_.cloud.started, restarts_));
    if (spent_ > cap + *caps().per_hour * hours_in(longest_job + 1h))
      cluster_.violate("more was spent than running jobs explain");
    if (spent_ < 0.85 * cap) cluster_.violate("the monthly cap was left unused");
    if (counted < spent_ - rounding || counted > 1.1 * spent_)
      cluster_.violate(fmt::format("{} was counted, and {} spent", format_dollars(counted), format_dollars(spent_)));
  }

  bool is_at_rest() const {
    const auto is_steady = [](const auto& each) {
      return each.second.is_running() && each.second.agent.phase == Phase::ready;
    };
    const auto is_starting = [](const auto& each) { return each.second.powering_up || each.second.power_up; };
    // It counts until its end is confirmed, which takes several passes: seconds apart, and not the strides of rest.
    const auto is_ending = [](const auto& each) { return each.second.released; };
    return cluster_.ledger().launches.empty() && std::ranges::none_of(cluster_.ledger().bindings, is_ending) &&
           std::ranges::all_of(cluster_.cloud.instances, is_steady) &&
           std::ranges::none_of(cluster_.slurm.nodes, is_starting);
  }

  void step() {
    Dice& dice = cluster_.dice;
    if (cluster_.time() >= next_work_) {
      for (int jobs = dice.between(1, 3); jobs > 0 && cluster_.slurm.jobs.size() < 8; --jobs) {
        const Duration length = dice.seconds(600, longest_job / 1s);
        const int nodes = dice.between(1, 2);
        cluster_.slurm.submit(dice.one_in(2) ? "spot" : "big", nodes, length);
      }
      next_work_ = cluster_.time() + dice.seconds(3600, 5 * 3600);
    }
    if (dice.one_in(40)) {
      ++restarts_;
      cluster_.crash_controller(is_at_rest() ? dice.seconds(1, 3 * 3600) : dice.seconds(1, 60));
    }
    const Time before = cluster_.time();
    // Time passes quickly while nothing boots or ends.
    const Time after = before + (is_at_rest() ? dice.seconds(60, 1500) : dice.seconds(5, 20));
    if (before < next_month && after >= next_month) spent_ = 0;
    spent_ += rate() * hours_in(after - (after >= next_month ? std::max(before, next_month) : before));
    cluster_.step(after - before);
  }

  ClusterModel cluster_;
  const Time start_;
  Time next_work_;
  Dollars spent_ = 0;
  int restarts_ = 0;
};

}  // namespace

Ending history_of_a_capped_month(std::uint64_t seed, int days, PlantedBug bug, const Trace& trace) {
  return CappedMonth(seed, days, bug, trace).run();
}

}  // namespace neap::sim
