#pragma once

// What the log verbs of clusters and of images answer.

#include "cli/pcluster/logs.h"
#include "cli/pcluster/request.h"
#include "provider/object_store.h"

namespace neap::cli::pcluster {

Reply streams_reply(std::span<const LogStream> streams, std::string_view arn);
Result<Reply> events_reply(const Request& request, std::span<const LogStream> streams);

struct LogExport {
  std::string owner;  // the cluster's or the image's name
  std::vector<LogStream> streams;
  Document stack_events;
  provider::ObjectStore& store;  // for its way to the user's bucket
};
Result<Reply> export_reply(const Request& request, const LogExport& logs);

}  // namespace neap::cli::pcluster
