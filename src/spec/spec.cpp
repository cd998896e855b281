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

std::optional<ProviderKind> parse_provider(std::string_view text) {
  for (const auto provider : {ProviderKind::local, ProviderKind::aws, ProviderKind::gcp}) {
    if (text == name_of(provider)) return provider;
  }
  return std::nullopt;
}

}  // namespace neap
