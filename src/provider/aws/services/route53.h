#pragma once

// Route 53's zones and records.

#include "protocol/node_messages.h"
#include "provider/aws/site.h"

namespace neap::provider::aws {

// `path` follows the API's version. `members` are the inside of the request's root element.
Result<Xml> ask_route53(const Site& site, std::string_view operation, std::string_view method, const std::string& path,
                        const std::string& members = {});

struct Zone {
  std::string id;
  Incarnation incarnation;
};

// A zone takes no tags as it is made, so this marks it. No two zones may ever have the same.
std::string caller_reference(const Site& site, const Incarnation& incarnation, int life);
Result<std::vector<Zone>> marked_zones(const Site& site);
// Without its final dot.
Result<std::string> name_of_zone(const Site& site, const std::string& zone);

// Those of `domain` itself and of the names below it.
Result<std::vector<Xml>> records_under(const Site& site, const std::string& zone, const std::string& domain);

struct RecordChange {
  std::string action;  // CREATE, UPSERT or DELETE
  std::string record;  // the inside of a ResourceRecordSet
  bool operator==(const RecordChange&) const = default;
};

// In as few calls as Route 53's limits allow.
Result<> change_records(const Site& site, const std::string& zone, std::span<const RecordChange> changes);

// Pure. By full name without a final dot, the inside of each ResourceRecordSet.
using AddressRecords = std::map<std::string, std::string>;
std::string address_record(const std::string& name, const Address& address);
AddressRecords address_records_in(std::span<const Xml> records, const std::string& domain);
std::vector<RecordChange> changes_between(const AddressRecords& present, const AddressRecords& wanted);
std::string inside_of(const Xml& element);

}  // namespace neap::provider::aws
