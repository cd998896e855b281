#pragma once

// Accounting and the cluster's users. A secret is only ever named here: by its ARN, or as Google's Secret Manager does.

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace neap {

enum class Bookkeeper {
  nobody,
  head,      // slurmdbd and MariaDB on the head node
  database,  // slurmdbd on the head node, and a database of the user's
  external,  // a slurmdbd of the user's
};

struct Accounting {
  Bookkeeper keeper = Bookkeeper::nobody;
  bool is_implied = false;  // the file does not ask for it, but its own tool always has it
  std::string host;         // of the user's database or slurmdbd
  int port = 0;
  std::string user;
  std::string password_secret;
  std::string database;  // named after the cluster, if empty
  bool operator==(const Accounting&) const = default;
};

// Each has a group of the same name and number.
struct ListedUser {
  std::string name;
  int id = 0;
  bool has_sudo = false;
  std::vector<std::string> keys;  // lines for authorized_keys
  bool operator==(const ListedUser&) const = default;
};

struct DirectoryService {
  std::string domain;     // a DNS name, or a search base
  std::string addresses;  // host names or URLs, with commas between
  std::string reader;     // whom SSSD binds as
  std::string password_secret;
  std::string authority_file;
  std::string certificate_check = "hard";
  std::string access_filter;
  bool makes_keys = true;
  std::map<std::string, std::string> settings;  // the user's own, for SSSD's domain
  bool operator==(const DirectoryService&) const = default;
};

// Who may log in, besides the default user.
struct Logins {
  std::vector<ListedUser> users;
  std::optional<DirectoryService> directory;
  bool need_a_job = false;  // on a compute node
  bool operator==(const Logins&) const = default;
};

std::string_view name_of(Bookkeeper keeper);

}  // namespace neap
