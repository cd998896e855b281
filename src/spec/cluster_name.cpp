#include "spec/cluster_name.h"

#include <algorithm>

namespace neap {

Result<ClusterName> to_cluster_name(const std::string& text) {
  const auto is_letter_or_digit = [](unsigned char c) { return c < 128 && std::isalnum(c) != 0; };
  const auto is_allowed = [&](unsigned char c) { return is_letter_or_digit(c) || c == '-' || c == '_'; };
  if (!text.empty() && text.size() <= 60 && is_letter_or_digit(text[0]) && std::ranges::all_of(text, is_allowed)) {
    return ClusterName(text);
  }
  return fail(
      "bad_name",
      fmt::format("'{}' cannot be a cluster's name, which has at most 60 letters, digits, - and _, and starts with a "
                  "letter or a digit",
                  text),
      "for up, choose a name with --name; for other verbs, give the name that neap list shows rather than the file");
}

}  // namespace neap
