#pragma once

#include <condition_variable>
#include <set>
#include <thread>

#include "protocol/store_documents.h"
#include "provider/node_environment.h"

namespace neap::controller {

// The user's secrets, as far as they could be read.
struct Holdings {
  std::map<std::string, std::string> passwords;  // by the names of their secrets
  std::string munge_key;                         // as an Assignment has it; empty if the head's own serves
  std::string stamp;                             // differs whenever those do, and tells nothing of them
  std::vector<Finding> findings;
};

// Reads secrets from the provider on a thread, again and again, so that a rotation is followed. The last good value of
// each stays on the state volume, so that an outage of the secret store changes nothing.
class Vault {
 public:
  Vault(provider::NodeEnvironment& environment, Path directory, Duration period);

  // Waits a while for a secret that it has never read.
  Holdings holdings_for(const Desired& desired);

 private:
  void keep_reading(const std::stop_token& stop);
  Result<std::string> read(const std::string& name, bool is_munge_key);

  provider::NodeEnvironment& environment_;
  const Path directory_;
  const Duration period_;
  std::string salt_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, bool> wanted_;  // whether each is a munge key
  int occasion_ = 0;
  bool is_due_ = false;
  std::map<std::string, std::string> values_;
  std::map<std::string, Error> failures_;
  std::jthread thread_;
};

// What a secret's text means. No error quotes it.
Result<std::string> password_in(std::string text);
Result<std::string> munge_key_in(std::string_view text);

}  // namespace neap::controller
