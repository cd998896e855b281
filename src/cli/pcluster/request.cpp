#include "cli/pcluster/request.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/pcluster/standing.h"
#include "cli/terminal.h"

namespace neap::cli::pcluster {

bool Request::is_true(const std::string& flag, bool otherwise) const {
  return given.has(flag) ? equal_ignoring_case(given.value(flag), "true") : otherwise;
}

int Request::print(const Reply& reply) const {
  if (reply.body.is_null()) return 0;
  const auto shown =
      query && !reply.is_an_error ? jmespath::evaluate(*query, reply.body) : Result<Document>(reply.body);
  if (!shown) return print(error_reply(bad_request("Invalid query string: " + shown.error().cause).error()));
  // Like pcluster, it prints nothing of an empty result.
  const bool is_empty = shown->empty() || (shown->is_string() && shown->get_ref<const std::string&>().empty()) ||
                        *shown == 0 || *shown == false;
  const std::string text = is_empty ? "" : shown->dump(2, ' ', true, Document::error_handler_t::replace) + "\n";
  return write_all(STDOUT_FILENO, text, "the result") && !reply.is_an_error ? 0 : 1;
}

void Request::accept(const Reply& reply) const {
  caller->commit();
  if (!given.has("--wait")) caller->dismiss(print(reply));
}

Failure bad_request(std::string_view cause) { return fail("bad_request", fmt::format("Bad Request: {}", cause)); }

Reply error_reply(const Error& error) { return {{{"message", sentence_of(to_finding(error))}}, true}; }

void remark(std::string_view text) { tell(fmt::format("neap: {}\n", text)); }

void put_if_set(Document& document, const char* key, std::string_view text) {
  if (!text.empty()) document[key] = text;
}

}  // namespace neap::cli::pcluster
