#include "base/digest.h"
#include "provider/cloud/ssh_access.h"
#include "provider/gcp/bucket_store.h"
#include "provider/gcp/inventory.h"
#include "provider/gcp/machine_body.h"
#include "provider/gcp/making.h"
#include "provider/gcp/node/startup.h"

namespace neap::provider::gcp {
namespace {

bool is_head(const Work& work) { return work.part.key == head_resource; }

Result<std::string> reserved_address(const Work& work) {
  if (const std::string& own = work.desired.spec.head.gcp.private_address; is_head(work) && !own.empty()) return own;
  const std::string& link = work.made.at({kind::address, work.part.key.name}).id;
  std::string address;
  NEAP_TRY(await("the address " + last_part(link), 5min, [&]() -> Result<bool> {
    address = NEAP_TRY(work.api().get(link))["address"].text();
    return !address.empty();
  }));
  return address;
}

Result<Value> head_metadata(const Work& work) {
  BucketStore store(work.site);
  const BootData boot{.provider = ProviderKind::gcp,
                      .role = Role::head,
                      .program = NEAP_TRY(stock_store(work.site.home, store, work.desired.spec.head.architecture)),
                      .cluster = work.site.cluster,
                      .volume = last_part(work.made.at(volume_resource).id)};
  return metadata_of(work.desired.spec.head.gcp, head_startup_script(boot, work.site.bucket()));
}

// The VM that has the server's disk, if it is this server and not on its way out.
Result<std::string> live_holder(const Work& work) {
  const Value disk = NEAP_TRY(work.api().get(work.part.body["disks"].items().back()["source"].text()));
  if (!disk["users"].first().exists()) return "";
  const auto holder = work.api().get(link_of(disk["users"].first().text()));
  NEAP_TRY(or_missing(holder));
  const bool is_it = holder && stamp_on(*holder) == work.stamp && is_running((*holder)["status"].text());
  return is_it ? (*holder)["name"].text() : "";
}

// Only one VM can have the disk and the address, so no repeat and no lagging listing can make a second.
Result<std::string> create_server(const Work& work) {
  Value::List interfaces = work.part.body["networkInterfaces"].items();
  interfaces.at(0) = interfaces.at(0).with(object({{"networkIP", NEAP_TRY(reserved_address(work))}}));
  const Value metadata = is_head(work) ? NEAP_TRY(head_metadata(work)) : Value();
  std::string name = physical_name(work.site.cluster, work.part.key.name).substr(0, 54) + "-" + random_hex(8);
  const Call call{.method = "POST",
                  .path = work.part.collection,
                  .service = work.part.service,
                  .body = work.marked_body().with(
                      object({{"name", name}, {"networkInterfaces", interfaces}, {"metadata", metadata}}))};
  const auto attempt = [&]() -> Result<> {
    const auto made = work.api().change(call);
    if (made) return {};
    if (std::string holder = NEAP_TRY(live_holder(work)); !holder.empty()) {
      name = std::move(holder);
      return {};
    }
    if (made.error().code != "no_capacity") return Failure(made.error());
    return fail("no_capacity", made.error().cause,
                "run neap up again later, or with another machine type; for another zone, run neap down first");
  };
  // The last server may still be leaving, and a new account is not yet known everywhere.
  NEAP_TRY(persist(attempt, [](const Error& error) {
    return error.code == "in_use" || error.cause.contains("SERVICE_ACCOUNT") || error.cause.contains("serviceAccount");
  }));
  const std::string& place = work.part.collection;
  return instance_id(name, last_part(place.substr(0, place.rfind('/')))).text();
}

// False if it turns out that it was being deleted.
Result<bool> revive(const Work& work) {
  const std::string link = instance_link(work.site.project, InstanceId(work.id));
  auto revived = await("the VM " + work.id + " to run", 15min, [&]() -> Result<bool> {
    const std::string status = NEAP_TRY(work.api().get(link))["status"].text();
    if (status == "TERMINATED" || status == "SUSPENDED")
      NEAP_TRY(work.api().change({.method = "POST", .path = link + (status == "SUSPENDED" ? "/resume" : "/start")}));
    return is_running(status);
  });
  if (revived) revived = work.set_labels(link);
  NEAP_TRY(or_missing(revived));
  return revived.has_value();
}

}  // namespace

Result<std::string> make_server(const Work& work) {
  std::string id = !work.id.empty() && NEAP_TRY(revive(work)) ? work.id : NEAP_TRY(create_server(work));
  if (is_head(work)) return id;
  const std::string storage = work.part.key.name.substr(nfs_prefix.size());
  NEAP_TRY(BucketStore(work.site).put(address_key(storage), NEAP_TRY(reserved_address(work))));
  return id;
}

}  // namespace neap::provider::gcp
