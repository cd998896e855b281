// neap's own private zone, and the cluster's part of a zone of the user's. The controller writes the records.

#include "base/markup.h"
#include "base/text.h"
#include "provider/aws/services/kinds.h"
#include "provider/aws/services/route53.h"
#include "provider/aws/tagging.h"

namespace neap::provider::aws {
namespace {

constexpr std::size_t zone_tags_per_call = 10;

std::string tags_path(const std::string& zone) { return "tags/hostedzone/" + zone; }

Result<std::string> create_zone(const Work& work) {
  constexpr int most_lives = 20;
  const Site& site = work.site;
  const std::string domain = own_domain(site.cluster);
  for (int life = 0; life < most_lives; ++life) {
    const auto made = ask_route53(
        site, "CreateHostedZone", "POST", "hostedzone",
        fmt::format("<Name>{}.</Name><VPC><VPCRegion>{}</VPCRegion><VPCId>{}</VPCId></VPC>"
                    "<CallerReference>{}</CallerReference><HostedZoneConfig><Comment>The nodes of the neap cluster {}"
                    "</Comment><PrivateZone>true</PrivateZone></HostedZoneConfig>",
                    domain, site.api->region(), work.spec().aws.vpc,
                    caller_reference(site, work.desired.incarnation, life), site.cluster));
    if (!failed_with(made, {"HostedZoneAlreadyExists", "ConflictingDomainExists"})) {
      const std::string id = NEAP_TRY(made)["HostedZone"]["Id"].text;
      return id.substr(id.rfind('/') + 1);
    }
    for (const Zone& zone : NEAP_TRY(marked_zones(site))) {
      if (zone.incarnation == work.desired.incarnation) return zone.id;
    }
    // Otherwise that reference was of a zone which has since been deleted.
    if (failed_with(made, {"ConflictingDomainExists"})) break;
  }
  return fail("name_taken", fmt::format("the VPC already has a hosted zone {}, which is not this cluster's", domain),
              "give the cluster another name, or set Scheduling.SlurmSettings.Dns.DisableManagedDns");
}

Result<> change_zone_tags(const Site& site, const std::string& zone, std::string_view list,
                          const std::vector<std::string>& items) {
  for (const auto& batch : batches_of(items, zone_tags_per_call)) {
    NEAP_TRY(ask_route53(site, "ChangeTagsForResource", "POST", tags_path(zone),
                         fmt::format("<{0}>{1}</{0}>", list, fmt::join(batch, ""))));
  }
  return {};
}

Result<> finish_zone(const Work& work, const std::string& zone) {
  std::vector<std::string> stale;
  for (const auto& key : stale_keys(work.desired, work.tags()))
    stale.push_back(fmt::format("<Key>{}</Key>", markup_escape(key)));
  if (!work.is_new()) NEAP_TRY(change_zone_tags(work.site, zone, "RemoveTagKeys", stale));
  std::vector<std::string> tags;
  const auto add = [&](const std::string& key, const std::string& value) {
    tags.push_back(fmt::format("<Tag><Key>{}</Key><Value>{}</Value></Tag>", markup_escape(key), markup_escape(value)));
  };
  for (const auto& [key, value] : work.tags()) add(key, value);
  add(mark::digest, work.resource.marks.digest);  // last
  return change_zone_tags(work.site, zone, "AddTags", tags);
}

// A delete that lost its reply is refused when it is repeated, so this goes by a fresh listing.
Result<> delete_records(const Site& site, const std::string& zone,
                        const std::function<Result<std::vector<RecordChange>>()>& doomed) {
  return or_missing(persist([&]() -> Result<> { return change_records(site, zone, NEAP_TRY(doomed())); },
                            [](const Error& error) { return error.code == "InvalidChangeBatch"; }, 10s));
}

Result<> remove_zone(const Site& site, const Found& found) {
  const std::string domain = own_domain(site.cluster);
  NEAP_TRY(delete_records(site, found.id, [&]() -> Result<std::vector<RecordChange>> {
    std::vector<RecordChange> changes;
    for (const Xml& record : NEAP_TRY(records_under(site, found.id, domain))) {
      const std::string& type = record["Type"].text;
      if (record["Name"].text != domain + "." || (type != "NS" && type != "SOA"))
        changes.push_back({"DELETE", inside_of(record)});
    }
    return changes;
  }));
  const auto removed = ask_route53(site, "DeleteHostedZone", "DELETE", "hostedzone/" + found.id);
  if (!failed_with(removed, {"HostedZoneNotEmpty"})) return or_missing(removed);
  return held_by_nodes("the hosted zone " + found.id, "a record that the controller has just written");
}

Result<std::string> domain_in(const Site& site, const std::string& zone) {
  return fmt::format("{}.{}", lower_case(site.cluster.text()), NEAP_TRY(name_of_zone(site, zone)));
}

// The controller deletes the addresses there that are no node's, so there must be none of anybody else's.
Result<std::string> claim_records(const Work& work) {
  const std::string domain = NEAP_TRY(domain_in(work.site, work.name()));
  if (!address_records_in(NEAP_TRY(records_under(work.site, work.name(), domain)), domain).empty()) {
    return fail("name_taken", fmt::format("the hosted zone {} already has addresses under {}", work.name(), domain),
                "delete them if no cluster uses them, or give this one another name");
  }
  NEAP_TRY(put_pointer(work, work.resource.marks.digest));
  return work.name();
}

Result<> finish_records(const Work& work, const std::string& /*zone*/) {
  return work.is_new() ? Result<>{} : put_pointer(work, work.resource.marks.digest);
}

Result<> remove_records(const Site& site, const Found& found) {
  NEAP_TRY(delete_records(site, found.id, [&]() -> Result<std::vector<RecordChange>> {
    const std::string domain = NEAP_TRY(domain_in(site, found.id));
    return changes_between(address_records_in(NEAP_TRY(records_under(site, found.id, domain)), domain), {});
  }));
  return drop_pointer(site, found);
}

}  // namespace

Result<std::vector<Found>> list_hosted_zones(const Site& site) {
  std::vector<Found> all;
  for (const Zone& zone : NEAP_TRY(marked_zones(site))) {
    const auto reply = ask_route53(site, "ListTagsForResource", "GET", tags_path(zone.id));
    NEAP_TRY(or_missing(reply));
    if (!reply) continue;
    all.push_back({.key = {kind::hosted_zone, "nodes"},
                   .id = zone.id,
                   .marks = {.incarnation = zone.incarnation,
                             .digest = read_tags((*reply)["ResourceTagSet"]["Tags"])[mark::digest]}});
  }
  return all;
}

const Kind hosted_zone_kind{
    kind::hosted_zone,
    address_stage,
    [](const Site& site) { return unless_unused(site, kind::hosted_zone, list_hosted_zones(site)); },
    create_zone,
    finish_zone,
    remove_zone};
const Kind dns_records_kind{
    kind::dns_records, address_stage,  [](const Site& site) { return find_pointers(site, kind::dns_records); },
    claim_records,     finish_records, remove_records};

}  // namespace neap::provider::aws
