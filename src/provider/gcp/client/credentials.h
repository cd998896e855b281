#pragma once

// Application Default Credentials.

#include <mutex>

#include "net/web_client.h"
#include "provider/cloud/value.h"
#include "provider/gcp/client/metadata.h"

namespace neap::provider::gcp {

enum class Caller {
  person,  // a token in the environment, else a credentials file, else the metadata server, else gcloud
  machine  // its own service account, whatever else is lying about
};

// For any number of threads.
class Credentials {
 public:
  // Reads the file, if there is one, and calls nothing.
  static Result<std::unique_ptr<Credentials>> find(Caller caller, net::WebClient& web);
  Credentials(Caller caller, net::WebClient& web) : caller_(caller), web_(web) {}

  // Renewed well before it expires.
  Result<std::string> token();
  // After Google has refused it.
  void forget(const std::string& token);
  // The one that is billed for a user's calls, if the file names one.
  const std::string& quota_project() const { return file_["quota_project_id"].text(); }
  const std::string& own_project() const { return file_["project_id"].text(); }

 private:
  struct Token {
    std::string text;
    Duration life{};
  };

  Result<Token> fetch();
  Result<Token> from_file(const Value& file);
  Result<Token> from_metadata();
  Result<Token> impersonate(const Token& source, const std::string& account, const Value& delegates);
  Result<Value> post(const net::Url& url, net::Request request);

  Caller caller_;
  net::WebClient& web_;
  Metadata metadata_;
  Path path_;
  Value file_;
  std::mutex mutex_;
  std::string token_;
  Deadline renewal_{0ms};
};

}  // namespace neap::provider::gcp
