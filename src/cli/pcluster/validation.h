#pragma once

// neap's findings as ParallelCluster's validation messages. Pure.

#include <span>

#include "base/finding.h"
#include "cli/pcluster/request.h"

namespace neap::cli::pcluster {

struct Validation {
  Document messages = Document::array();
  bool refuses = false;
};

// Whether --suppress-validators can be read.
Result<> check_suppressions(const Request& request);
bool suppresses(const Request& request, std::string_view type);
// "NameValidator": ParallelCluster's rule where there is one, and else made of neap's code.
std::string validator_of(const Finding& finding);
Validation validate(const Request& request, std::span<const Finding> findings);

// `what` is "cluster" or "image".
Reply invalid_reply(const Validation& validation, std::string_view what);
Reply dry_run_reply(const Validation& validation);
// Adds validationMessages, if there are any.
Reply with_messages(Document body, const Validation& validation);

}  // namespace neap::cli::pcluster
