#include "provider/aws/services/bulletin.h"

#include "base/text.h"
#include "provider/aws/services/courier.h"
#include "provider/aws/services/errands.h"
#include "provider/aws/services/log_shipper.h"

namespace neap::provider::aws {
namespace {

constexpr std::size_t most_unfetched_bytes = std::size_t{16} << 20;

void report_errand(Status& status, const Courier& courier, std::string code, std::string_view consequence,
                   std::string_view alternative) {
  const auto failure = courier.failure();
  if (!failure) return;
  const bool has_no_route = failure->code == "unreachable" || failure->code == "unknown_outcome";
  status.findings.push_back(
      {std::move(code), Severity::warning, fmt::format("{}: {}", consequence, failure->cause),
       fmt::format("{}; or {}", has_no_route ? "give the head node a route or a VPC endpoint to it" : failure->fix,
                   alternative)});
}

class AwsBulletin final : public Bulletin {
 public:
  explicit AwsBulletin(Site site) : site_(std::move(site)) {}

  void post(const Desired& desired, Status& status, const std::map<NodeName, std::string>& new_logs) override {
    const AwsServices& services = desired.spec.aws.services;
    const std::scoped_lock lock(mutex_);
    if (DnsNames names = dns_names_in(desired, status); names != names_) {
      names_ = std::move(names);
      dns_.wake();
    }
    if (Logins logins = logins_in(desired, status); logins != logins_) {
      logins_ = std::move(logins);
      targets_.wake();
    }
    post_logs(services.has_logs, status, new_logs);
    if (services.has_balancers) status.login_pools = pools_;
    if (services.has_dns)
      report_errand(status, dns_, "dns_stale", "Route 53's names do not follow the nodes, which do not need them",
                    "set Scheduling.SlurmSettings.Dns.DisableManagedDns");
    if (services.has_balancers)
      report_errand(status, targets_, "balancer_stale", "a load balancer does not follow its login nodes",
                    "log in with neap ssh --node");
    if (services.has_logs)
      report_errand(status, logs_, "logs_unsent", "logs do not reach CloudWatch",
                    "set Monitoring.Logs.CloudWatch.Enabled to false");
  }

 private:
  void post_logs(bool is_on, const Status& status, const std::map<NodeName, std::string>& new_logs) {
    const bool was_on = order_.is_on;
    order_ = {is_on, status.head, status.capacity.usable,
              static_cast<int>(std::ranges::count(status.nodes, Role::compute, &NodeStatus::role))};
    if (!is_on) return;
    for (const auto& [node, text] : new_logs) {
      for (const auto line : lines_of(text)) boot_lines_ += fmt::format("{} {}\n", node, line);
    }
    keep_tail(boot_lines_, most_unfetched_bytes);
    // Whoever sees the state change may look for why.
    if (std::exchange(state_, status.state) != status.state || !was_on) logs_.wake();
  }

  template <class Value>
  Value copy_of(const Value& shared) {
    const std::scoped_lock lock(mutex_);
    return shared;
  }

  Result<> keep_targets() {
    auto kept = target_keeper_.keep(site_, copy_of(logins_));
    const std::scoped_lock lock(mutex_);
    pools_ = target_keeper_.pools();
    return kept;
  }

  Result<> ship_logs() {
    std::unique_lock lock(mutex_);
    const std::string lines = std::exchange(boot_lines_, {});
    lock.unlock();
    return shipper_.ship(site_, copy_of(order_), lines);
  }

  const Site site_;

  std::mutex mutex_;  // for these
  DnsNames names_;
  Logins logins_;
  std::vector<PoolStatus> pools_;
  LogOrder order_;
  std::string boot_lines_;
  ClusterState state_ = ClusterState::creating;

  // Each belongs to one courier's thread.
  NameKeeper name_keeper_;
  TargetKeeper target_keeper_;
  LogShipper shipper_;

  Courier dns_{{.least_gap = 5s, .period = 10min}, [this] { return name_keeper_.keep(site_, copy_of(names_)); }};
  Courier targets_{{.least_gap = 1s, .period = 10min}, [this] { return keep_targets(); }};
  Courier logs_{{.least_gap = 5s, .period = 1min}, [this] { return ship_logs(); }};
};

}  // namespace

std::unique_ptr<Bulletin> open_bulletin(Site site) { return std::make_unique<AwsBulletin>(std::move(site)); }

}  // namespace neap::provider::aws
