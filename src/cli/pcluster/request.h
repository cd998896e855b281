#pragma once

// What every pcluster verb gets and gives.

#include "cli/arguments.h"
#include "cli/jmespath/jmespath.h"
#include "cli/pcluster/caller.h"
#include "cli/syntax/syntax.h"

namespace neap::cli::pcluster {

using Document = jmespath::Value;

// The release whose interface this is. Scripts compare it.
inline constexpr auto release = "3.14.2";

struct Reply {
  Document body;  // null for none
  bool is_an_error = false;
};

struct Request {
  Invocation given;
  Arguments arguments;  // the same for the native verbs
  std::optional<jmespath::Node> query;
  Caller* caller = nullptr;  // of the verbs that can outlast their command

  bool is_true(const std::string& flag, bool otherwise = false) const;
  // Gives the exit status.
  int print(const Reply& reply) const;
  // The work goes on without the caller, who gets this reply unless they asked to wait.
  void accept(const Reply& reply) const;
};

Failure bad_request(std::string_view cause);
Reply error_reply(const Error& error);
// For the user's eyes, beside the JSON that their script reads.
void remark(std::string_view text);
// Leaves out a member whose text is empty, as pcluster does.
void put_if_set(Document& document, const char* key, std::string_view text);

Result<Reply> list_clusters(const Request& request);
Result<Reply> describe_cluster(const Request& request);
Result<Reply> get_cluster_stack_events(const Request& request);
Result<Reply> create_cluster(const Request& request);
Result<Reply> update_cluster(const Request& request);
Result<Reply> delete_cluster(const Request& request);
Result<Reply> describe_compute_fleet(const Request& request);
Result<Reply> update_compute_fleet(const Request& request);
Result<Reply> describe_cluster_instances(const Request& request);
Result<Reply> delete_cluster_instances(const Request& request);
Result<Reply> open_ssh(const Request& request);
Result<Reply> list_cluster_log_streams(const Request& request);
Result<Reply> get_cluster_log_events(const Request& request);
Result<Reply> export_cluster_logs(const Request& request);

}  // namespace neap::cli::pcluster
