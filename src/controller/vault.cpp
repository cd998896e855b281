#include "controller/vault.h"

#include <algorithm>

#include "base/digest.h"
#include "net/encoding.h"
#include "protocol/site_services.h"
#include "spec/secrets.h"

namespace neap::controller {
namespace {

constexpr Duration longest_first_read = 20s;
// A new role's rights take some seconds to hold.
constexpr Duration pause_after_a_failure = 10s;

// It keeps the stamp, which is published, from confirming a guess at a password.
std::string salt_in(const Path& directory) {
  if (auto salt = read_file(directory / "salt")) return *std::move(salt);
  std::string salt = random_hex(32);
  if (make_directory(directory, 0700)) std::ignore = write_atomically(directory / "salt", salt, {.mode = 0600});
  return salt;
}

}  // namespace

Result<std::string> password_in(std::string text) {
  while (text.ends_with('\n') || text.ends_with('\r')) text.pop_back();
  if (!text.empty() && std::ranges::none_of(text, [](unsigned char c) { return c < ' '; })) return text;
  return fail("bad_secret", "it is not one line of text", "store the password alone in it");
}

Result<std::string> munge_key_in(std::string_view text) {
  const auto key = net::base64_decode(text);
  if (key && key->size() >= 32 && key->size() <= 1024) return std::string(encoded_key_mark) + net::base64_encode(*key);
  return fail("bad_secret", "it is not 32 to 1,024 bytes in base64",
              "store what this prints: head -c 128 /dev/urandom | base64 -w0");
}

Vault::Vault(provider::NodeEnvironment& environment, Path directory, Duration period)
    : environment_(environment), directory_(std::move(directory)), period_(period) {}

Holdings Vault::holdings_for(const Desired& desired) {
  std::map<std::string, bool> wanted;
  for (const Spec* spec : {&desired.spec, desired.other ? &*desired.other : &desired.spec}) {
    for (const auto& name : secrets_of(*spec)) wanted.emplace(name, name == spec->munge_key_secret);
  }
  if (wanted.empty() && !thread_.joinable()) return {};
  std::unique_lock lock(mutex_);
  if (!thread_.joinable()) {
    salt_ = salt_in(directory_);
    thread_ = std::jthread([this](const std::stop_token& stop) { keep_reading(stop); });
  }
  // Whoever has just changed a secret need not wait for the next reading: neap start asks for one.
  if (const int occasion = desired.revision + desired.starts; wanted != wanted_ || occasion != occasion_) {
    for (const auto& [name, is_munge_key] : wanted) {
      if (auto kept = read_file(directory_ / sha256_hex(name))) values_.emplace(name, *std::move(kept));
    }
    wanted_ = wanted;
    occasion_ = occasion;
    is_due_ = true;
    changed_.notify_all();
    const auto is_tried = [&](const auto& each) {
      return values_.contains(each.first) || failures_.contains(each.first);
    };
    if (!changed_.wait_for(lock, longest_first_read, [&] { return std::ranges::all_of(wanted, is_tried); })) {
      for (const auto& each : wanted) {
        if (!is_tried(each))
          failures_[each.first] = {"timeout", "the secret store does not answer", "give the head node a route to it"};
      }
    }
  }

  Holdings holdings;
  std::string all;
  for (const auto& [name, is_munge_key] : wanted) {
    const auto value = values_.find(name);
    if (const auto failure = failures_.find(name); failure != failures_.end()) {
      holdings.findings.push_back(
          {"secret_unreadable", Severity::warning,
           fmt::format("the head node cannot read the secret {}{}: {}", name,
                       value != values_.end() ? ", and goes on with its last value" : "", failure->second.cause),
           failure->second.fix});
    }
    if (value == values_.end()) continue;
    all += fmt::format("{}\n{}\n", name, value->second);
    if (!is_munge_key) holdings.passwords.insert(*value);
    if (name == desired.spec.munge_key_secret) holdings.munge_key = value->second;
  }
  if (!all.empty()) holdings.stamp = short_digest(salt_ + all + holdings.munge_key);
  return holdings;
}

Result<std::string> Vault::read(const std::string& name, bool is_munge_key) {
  const std::string text = NEAP_TRY(environment_.fetch_secret(name));
  std::string value = NEAP_TRY(is_munge_key ? munge_key_in(text) : password_in(text));
  // On a full disk it still serves from memory.
  if (const Path copy = directory_ / sha256_hex(name); read_file(copy) != value)
    std::ignore = write_atomically(copy, value, {.mode = 0600, .durable = true});
  return value;
}

void Vault::keep_reading(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    is_due_ = false;
    Duration pause = period_;
    for (const auto& [name, is_munge_key] : std::map(wanted_)) {
      lock.unlock();
      const auto value = read(name, is_munge_key);
      lock.lock();
      failures_.erase(name);
      if (value) {
        values_[name] = *value;
      } else {
        failures_[name] = value.error();
        pause = std::min(pause, pause_after_a_failure);
      }
      changed_.notify_all();
    }
    changed_.wait_for(lock, stop, pause, [&] { return is_due_; });
  }
}

}  // namespace neap::controller
