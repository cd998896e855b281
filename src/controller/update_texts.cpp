#include "controller/update_texts.h"

namespace neap::controller {
namespace {

constexpr std::int64_t whole_table = -1;
// A shorter text costs less to copy than to send apart.
constexpr std::size_t least_shared = 4096;

}  // namespace

// One document is written with the addresses and one with the rest. The first gives up its "{" and its format, and the
// second its "}".
net::Response UpdateTexts::encode_for(const Update& own, const fleet::HostsTable& hosts, const HostsCursor& cursor) {
  if (std::exchange(reached_, hosts.cursor()) != hosts.cursor()) endings_.clear();
  auto& ending = endings_[hosts.can_continue(cursor) ? cursor.version : whole_table];
  if (!ending) {
    const std::string text = encode(Update{.hosts = hosts.since(cursor)});
    ending = std::make_shared<const std::string>(text.substr(text.find(",\"hosts\":")));
  }
  std::string beginning = encode(own);
  beginning.pop_back();
  if (ending->size() < least_shared) return {.body = beginning + *ending};
  return {.body = std::move(beginning), .shared_body = ending};
}

}  // namespace neap::controller
