#pragma once

// The JSON form of the values that documents of several layers hold.

#include "base/json.h"
#include "protocol/store_documents.h"

namespace neap {

NEAP_ENUMERATORS(Severity, error, warning, note)
NEAP_ENUMERATORS(ProviderKind, local, aws, gcp)
NEAP_ENUMERATORS(Role, head, login, compute)
NEAP_ENUMERATORS(Deletion, remove, keep)
NEAP_ENUMERATORS(Architecture, x86_64, arm64)

NEAP_MEMBERS(Error, code, cause, fix)
NEAP_MEMBERS(Caps, per_hour, per_month)
NEAP_MEMBERS(Prices, on_demand, spot, storage, as_of)
NEAP_MEMBERS(Estimate, known, unpriced)
NEAP_MEMBERS(Cost, compute, storage)
NEAP_MEMBERS(JobSpend, job, user, queue, cost)
NEAP_MEMBERS(Verdict, trial, failure)
NEAP_MEMBERS(BootData, provider, role, controller, fingerprint, program, cluster, volume, proxy, architecture, image,
             image_timeout)

}  // namespace neap
