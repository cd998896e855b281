#pragma once

#include <span>

#include "base/files.h"
#include "provider/aws/client/api.h"
#include "provider/cloud/calls.h"
#include "spec/spec.h"

namespace neap::provider::aws {

// Where one cluster is. Cheap to copy, and for any number of threads.
struct Site {
  std::shared_ptr<Api> api;
  std::string account;
  ClusterName cluster;
  Path home;                 // NEAP_HOME, on the operator's side
  std::string image_bucket;  // in place of a cluster's, for the work on an image

  std::string bucket() const;
  Result<Xml> ec2(std::string_view action, const Parameters& parameters, Repeat repeat = Repeat::safely) const;
  Result<Xml> iam(std::string_view action, const Parameters& parameters) const;
  // On the cluster's bucket, and only if the account owns it.
  Result<net::Response> s3(S3Request request) const;

  // Each filter matches any of its values. Unlike an id, a filter that matches nothing is no error.
  using Filters = std::map<std::string, std::vector<std::string>>;
  Result<std::vector<Xml>> describe(std::string_view action, std::string_view list, const Filters& filters,
                                    Parameters more = {}) const;
  Filters marked() const;
};

// Adds "Name.1", "Name.2", ...
void add_list(Parameters& parameters, std::string_view name, std::span<const std::string> values);
// Adds each of `members` with "prefix." before its name.
void add_members(Parameters& parameters, std::string_view prefix, const Parameters& members);

bool is_missing(const Error& error);

// An EC2 call on each of `ids`, which are its parameter `list`, in batches. It passes over those that are unknown.
Result<> for_all_that_exist(const Site& site, std::string_view action, std::string_view list,
                            const std::vector<std::string>& ids, const Parameters& more = {});

// Succeeds also if there was nothing to act on.
template <class T>
Result<> or_missing(const Result<T>& result) {
  if (result || is_missing(result.error())) return {};
  return Failure(result.error());
}

// For a call on something that was just made, which AWS may not know of yet.
Result<Xml> once_visible(const std::function<Result<Xml>()>& call);
// For a delete. It gives "in_use" if something still holds the resource after a short while.
Result<> once_released(const std::function<Result<Xml>()>& call);

}  // namespace neap::provider::aws
