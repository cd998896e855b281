#include "cli/pcluster/ssh_words.h"

namespace neap::cli::pcluster {

SshWords split_ssh_words(std::span<const std::string> words, bool keeps_identity) {
  constexpr auto with_a_value = "BbcDEeFIiJLlmOoPpQRSWw";
  SshWords split;
  while (!words.empty() && words[0].size() > 1 && words[0].starts_with('-')) {
    if (words[0] == "--") {
      words = words.subspan(1);
      break;
    }
    const bool takes_next = words[0].find_first_of(with_a_value) == words[0].size() - 1 && words.size() > 1;
    const auto option = words.first(takes_next ? 2 : 1);
    if (keeps_identity || !words[0].starts_with("-i"))
      split.options.insert(split.options.end(), option.begin(), option.end());
    words = words.subspan(option.size());
  }
  split.command.assign(words.begin(), words.end());
  return split;
}

}  // namespace neap::cli::pcluster
