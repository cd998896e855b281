#include "provider/aws/services/route53.h"

#include "base/digest.h"
#include "base/markup.h"
#include "base/text.h"
#include "net/encoding.h"
#include "provider/aws/services/graph.h"

namespace neap::provider::aws {
namespace {

// An UPSERT counts twice.
constexpr int most_records_in_a_change = 1000;

std::string without_final_dot(const std::string& name) {
  return name.ends_with('.') ? name.substr(0, name.size() - 1) : name;
}

std::string reference_prefix(const Site& site) {
  return fmt::format("neap/{}/", short_digest(fmt::format("{}/{}", site.api->region(), site.cluster)));
}

}  // namespace

Result<Xml> ask_route53(const Site& site, std::string_view operation, std::string_view method, const std::string& path,
                        const std::string& members) {
  const std::string body =
      members.empty()
          ? ""
          : fmt::format(R"(<{0}Request xmlns="https://route53.amazonaws.com/doc/2013-04-01/">{1}</{0}Request>)",
                        operation, members);
  const std::string reply = NEAP_TRY(site.api->call_rest(ApiService::route53, operation, method, path, body));
  auto root = parse_xml(trim(reply));
  // Someone else's page must not pass for an empty listing.
  if (method != "GET" || (root && root->name.ends_with("Response"))) return root.value_or(Xml{});
  return fail("unknown_outcome", fmt::format("route53:{} failed: the reply is not one of AWS's", operation),
              "check that the endpoint and any proxy lead to AWS");
}

std::string caller_reference(const Site& site, const Incarnation& incarnation, int life) {
  return fmt::format("{}{}/{}", reference_prefix(site), incarnation, life);
}

Result<std::vector<Zone>> marked_zones(const Site& site) {
  const std::string name = own_domain(site.cluster) + ".";
  const std::string prefix = reference_prefix(site);
  std::vector<Zone> zones;
  for (std::string next;;) {
    const Xml page = NEAP_TRY(ask_route53(site, "ListHostedZonesByName", "GET",
                                          fmt::format("hostedzonesbyname?dnsname={}{}", net::url_encode(name), next)));
    for (const Xml& zone : page["HostedZones"].children) {
      const std::string& reference = zone["CallerReference"].text;
      const std::string& id = zone["Id"].text;
      if (zone["Name"].text == name && reference.starts_with(prefix))
        zones.push_back({id.substr(id.rfind('/') + 1), Incarnation(std::string(split(reference, '/')[2]))});
    }
    if (page["IsTruncated"].text != "true" || page["NextDNSName"].text != name) return zones;
    next = "&hostedzoneid=" + net::url_encode(page["NextHostedZoneId"].text);
  }
}

Result<std::string> name_of_zone(const Site& site, const std::string& zone) {
  const Xml reply = NEAP_TRY(ask_route53(site, "GetHostedZone", "GET", "hostedzone/" + net::url_encode(zone)));
  return without_final_dot(reply["HostedZone"]["Name"].text);
}

// Route 53 sorts by reversed labels, so these follow each other.
Result<std::vector<Xml>> records_under(const Site& site, const std::string& zone, const std::string& domain) {
  std::vector<Xml> records;
  for (std::string start = "name=" + net::url_encode(domain + ".");;) {
    const Xml page = NEAP_TRY(ask_route53(site, "ListResourceRecordSets", "GET",
                                          fmt::format("hostedzone/{}/rrset?{}", net::url_encode(zone), start)));
    for (const Xml& record : page["ResourceRecordSets"].children) {
      const std::string name = without_final_dot(record["Name"].text);
      if (name != domain && !name.ends_with("." + domain)) return records;
      records.push_back(record);
    }
    if (page["IsTruncated"].text != "true") return records;
    start = fmt::format("name={}&type={}", net::url_encode(page["NextRecordName"].text), page["NextRecordType"].text);
    if (const Xml& which = page["NextRecordIdentifier"]; which.exists())
      start.insert(0, fmt::format("identifier={}&", net::url_encode(which.text)));
  }
}

Result<> change_records(const Site& site, const std::string& zone, std::span<const RecordChange> changes) {
  for (auto next = changes.begin(); next != changes.end();) {
    std::string batch;
    for (int weight = 0; next != changes.end(); ++next) {
      weight += next->action == "UPSERT" ? 2 : 1;
      if (weight > most_records_in_a_change) break;
      batch += fmt::format("<Change><Action>{}</Action><ResourceRecordSet>{}</ResourceRecordSet></Change>",
                           next->action, next->record);
    }
    NEAP_TRY(ask_route53(site, "ChangeResourceRecordSets", "POST",
                         fmt::format("hostedzone/{}/rrset/", net::url_encode(zone)),
                         fmt::format("<ChangeBatch><Changes>{}</Changes></ChangeBatch>", batch)));
  }
  return {};
}

std::string inside_of(const Xml& element) {
  if (element.children.empty()) return markup_escape(element.text);
  std::string text;
  for (const Xml& child : element.children) text += fmt::format("<{0}>{1}</{0}>", child.name, inside_of(child));
  return text;
}

// A name comes back with another address within minutes, so it is not cached for long.
std::string address_record(const std::string& name, const Address& address) {
  return fmt::format(
      "<Name>{}.</Name><Type>A</Type><TTL>60</TTL>"
      "<ResourceRecords><ResourceRecord><Value>{}</Value></ResourceRecord></ResourceRecords>",
      markup_escape(name), markup_escape(address.text()));
}

AddressRecords address_records_in(std::span<const Xml> records, const std::string& domain) {
  AddressRecords all;
  for (const Xml& record : records) {
    const std::string name = without_final_dot(record["Name"].text);
    if (record["Type"].text == "A" && name.substr(name.find('.') + 1) == domain) all[name] = inside_of(record);
  }
  return all;
}

std::vector<RecordChange> changes_between(const AddressRecords& present, const AddressRecords& wanted) {
  std::vector<RecordChange> changes;
  for (const auto& [name, record] : present) {
    if (!wanted.contains(name)) changes.push_back({"DELETE", record});
  }
  for (const auto& [name, record] : wanted) {
    const auto found = present.find(name);
    if (found == present.end() || found->second != record)
      changes.push_back({found == present.end() ? "CREATE" : "UPSERT", record});
  }
  return changes;
}

}  // namespace neap::provider::aws
