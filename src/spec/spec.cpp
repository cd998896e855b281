#include "spec/spec.h"

namespace neap {

std::string_view name_of(ProviderKind provider) {
  switch (provider) {
    case ProviderKind::local: return "local";
    case ProviderKind::aws: return "aws";
    case ProviderKind::gcp: return "gcp";
  }
  std::unreachable();
}

std::string_view name_of(Role role) {
  switch (role) {
    case Role::head: return "head";
    case Role::login: return "login";
    case Role::compute: return "compute";
  }
  std::unreachable();
}

std::string_view name_of(Deletion deletion) {
  switch (deletion) {
    case Deletion::remove: return "delete";
    case Deletion::keep: return "keep";
  }
  std::unreachable();
}

std::string_view name_of(Conventions conventions) {
  switch (conventions) {
    case Conventions::parallelcluster: return "parallelcluster";
    case Conventions::toolkit: return "toolkit";
  }
  std::unreachable();
}

std::string_view name_of(Bookkeeper keeper) {
  switch (keeper) {
    case Bookkeeper::nobody: return "nobody";
    case Bookkeeper::head: return "head";
    case Bookkeeper::database: return "database";
    case Bookkeeper::external: return "external";
  }
  std::unreachable();
}

std::string_view name_of(GcpMarket market) {
  switch (market) {
    case GcpMarket::standard: return "standard";
    case GcpMarket::spot: return "spot";
    case GcpMarket::preemptible: return "preemptible";
  }
  std::unreachable();
}

std::string_view name_of(GcpStoreKind kind) {
  switch (kind) {
    case GcpStoreKind::filestore: return "filestore";
    case GcpStoreKind::lustre: return "lustre";
    case GcpStoreKind::bucket: return "bucket";
    case GcpStoreKind::nfs_server: return "nfs-server";
  }
  std::unreachable();
}

std::string_view name_of(Scaling scaling) {
  switch (scaling) {
    case Scaling::all_or_nothing: return "all-or-nothing";
    case Scaling::greedy_all_or_nothing: return "greedy-all-or-nothing";
    case Scaling::best_effort: return "best-effort";
  }
  std::unreachable();
}

std::string_view name_of(UpdateStrategy strategy) {
  switch (strategy) {
    case UpdateStrategy::drain: return "DRAIN";
    case UpdateStrategy::terminate: return "TERMINATE";
    case UpdateStrategy::compute_fleet_stop: return "COMPUTE_FLEET_STOP";
  }
  std::unreachable();
}

std::optional<ProviderKind> parse_provider(std::string_view text) {
  for (const auto provider : {ProviderKind::local, ProviderKind::aws, ProviderKind::gcp}) {
    if (text == name_of(provider)) return provider;
  }
  return std::nullopt;
}

}  // namespace neap
