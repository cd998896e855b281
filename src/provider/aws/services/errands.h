#pragma once

// What the controller keeps in step. Each class is for one thread, and remembers what it need not ask again.

#include <set>

#include "protocol/store_documents.h"
#include "provider/aws/services/route53.h"

namespace neap::provider::aws {

struct DnsNames {
  Incarnation incarnation;
  std::string own_zone;
  std::string domain;  // none without DNS
  std::map<NodeName, Address> addresses;
  bool operator==(const DnsNames&) const = default;
};

class NameKeeper {
 public:
  Result<> keep(const Site& site, const DnsNames& names);

 private:
  Result<> write(const Site& site, const DnsNames& names);

  std::string place_;
  std::string zone_;
  std::optional<AddressRecords> present_;
  Deadline trusted_{0s};
};

struct Logins {
  Incarnation incarnation;
  int revision = 0;
  std::map<GroupName, std::set<InstanceId>> serving;
  bool operator==(const Logins&) const = default;
};

class TargetKeeper {
 public:
  Result<> keep(const Site& site, const Logins& logins);
  std::vector<PoolStatus> pools() const;

 private:
  struct Balancer {
    PoolStatus status;
    std::string targets;  // the group's ARN
    std::set<InstanceId> registered;
  };

  static Result<Balancer> look_up(const Site& site, const Incarnation& incarnation, const GroupName& pool);
  static Result<> bring_in_line(const Site& site, Balancer& balancer, const std::set<InstanceId>& serving);

  std::map<GroupName, Balancer> balancers_;
  int revision_ = 0;
  Deadline trusted_{0s};
};

// Pure.
DnsNames dns_names_in(const Desired& desired, const Status& status);
Logins logins_in(const Desired& desired, const Status& status);

}  // namespace neap::provider::aws
