#pragma once

// Calls to EFS and FSx.

#include "provider/aws/site.h"
#include "provider/cloud/value.h"

namespace neap::provider::aws {

// `target` is a path below the API's version, with any query.
Result<Value> call_efs(const Site& site, std::string_view operation, std::string_view method, std::string_view target,
                       const Value& body = {});
Result<Value> call_fsx(const Site& site, std::string_view operation, const Value& body);

// The items of the member `list` on every page.
Result<Value::List> list_efs(const Site& site, std::string_view operation, std::string_view path, Parameters query,
                             std::string_view list);
Result<Value::List> list_fsx(const Site& site, std::string_view operation, const Value& body, std::string_view list);

// Each fails with a code that `is_missing` knows if there is none.
Result<Value> describe_efs(const Site& site, const std::string& id);
// `noun` is FileSystem, FileCache, Volume or StorageVirtualMachine.
Result<Value> describe_fsx(const Site& site, std::string_view noun, const std::string& id);
Result<Value::List> mount_targets_of(const Site& site, const std::string& id);

std::string efs_host_name(const Site& site, std::string_view id);

Value to_tag_list(const Tags& tags);
Tags from_tag_list(const Value& list);

}  // namespace neap::provider::aws
