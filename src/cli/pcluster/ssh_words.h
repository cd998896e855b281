#pragma once

#include <span>
#include <string>
#include <vector>

namespace neap::cli::pcluster {

struct SshWords {
  std::vector<std::string> options;
  std::vector<std::string> command;
};

// What follows the host on ssh's command line, as ssh would take it apart.
SshWords split_ssh_words(std::span<const std::string> words, bool keeps_identity);

}  // namespace neap::cli::pcluster
