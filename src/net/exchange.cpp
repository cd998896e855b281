#include "net/exchange.h"

#include <algorithm>

#include "net/route.h"
#include "net/wire.h"

namespace neap::net {
namespace {

constexpr std::size_t reply_limit_mib = 256;

Failure bad_reply(std::string cause) {
  return fail("bad_message", std::move(cause), "check that the address belongs to the right server");
}

}  // namespace

Result<Response> Exchange::run(std::string_view request, bool head_only) {
  // A server that refuses a request may hang up before it has all of it. Its reason can still be read.
  const bool written = write(request);
  while (true) {
    Response response = NEAP_TRY(read(head_only));
    reusable_ = reusable_ && written;
    if (response.status >= 200) return response;
  }
}

Deadline Exchange::next_deadline() const { return Deadline(std::min(deadline_.left(), silence_)); }

bool Exchange::write(std::string_view bytes) {
  while (!bytes.empty()) {
    if (drive(stream_, [&] { return stream_.write(bytes); }, next_deadline()) != Progress::made) return false;
  }
  return true;
}

Result<Response> Exchange::read(bool head_only) {
  Parser<Response> parser(reply_limit_mib << 20);
  if (head_only) parser.expect_no_body();
  Parsed parsed = parser.feed(unparsed_);
  for (Progress progress = Progress::made; parsed == Parsed::incomplete && progress != Progress::ended;) {
    progress = NEAP_TRY(drive(stream_, [&] { return stream_.read(unparsed_); }, next_deadline()));
    heard_anything_ = heard_anything_ || !unparsed_.empty();
    parsed = progress == Progress::ended ? parser.finish() : parser.feed(unparsed_);
  }
  switch (parsed) {
    case Parsed::complete: reusable_ = parser.keep_alive() && unparsed_.empty(); return parser.take();
    case Parsed::incomplete: return fail("unreachable", "it hung up", "check the server's log, then try again");
    case Parsed::malformed: return bad_reply("its reply is not HTTP");
    case Parsed::head_too_large: return bad_reply("its reply's headers are too large");
    case Parsed::body_too_large: return bad_reply(fmt::format("its reply exceeds {} MiB", reply_limit_mib));
  }
  std::unreachable();
}

}  // namespace neap::net
