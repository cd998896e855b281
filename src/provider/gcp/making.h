#pragma once

// Making each kind of part what it should be, whether it is new, half made or outdated. Each gives the resource's id.

#include "provider/gcp/graph.h"
#include "provider/gcp/site.h"

namespace neap::provider::gcp {

struct Work {
  const Site& site;
  const Desired& desired;
  Part part;
  Stamp stamp;
  const Inventory& made;
  std::string id;  // empty if it was not found

  Api& api() const { return *site.api; }
  // The part's body, with its marks.
  Value marked_body() const;
  // Makes it by `create`, unless it was found or turns out to be there. False if it was there. Never takes another's.
  Result<bool> create_if_absent(const std::function<Result<Value>()>& create) const;
  // Of a disk or a VM.
  Result<> set_labels(const std::string& link) const;
};

// What one call to Compute makes.
Result<std::string> make_plain(const Work& work);
Result<std::string> make_peering(const Work& work);
Result<std::string> make_account(const Work& work);
// The store is made before there can be a lease, and finished under it.
Result<std::string> start_bucket(const Work& work);
Result<std::string> make_bucket(const Work& work);
// Filestore and Managed Lustre.
Result<std::string> make_file_system(const Work& work);
// The head, or an NFS server.
Result<std::string> make_server(const Work& work);

// The user's labels and neap's are replaced; Google's own stay.
Labels keeping_googles(Labels wanted, const Value& present);

Result<Value> patch_account(Api& api, const std::string& link, const Value& account, const char* members);

}  // namespace neap::provider::gcp
