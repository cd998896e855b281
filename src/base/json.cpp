#include "base/json.h"

namespace neap {

std::string to_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Failure malformed_document(const std::exception& error) {
  return fail("bad_document", fmt::format("the document is damaged: {}", error.what()),
              "restore it, or remove the cluster with neap down");
}

Result<Json> parse_json(std::string_view text) {
  // Copying and printing a value recurse, so its depth is bounded here.
  const auto shallow = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 64) throw std::invalid_argument("it is nested too deeply");
    return true;
  };
  try {
    return Json::parse(text, shallow);
  } catch (const std::exception& error) {
    return malformed_document(error);
  }
}

Result<Json> parse_document(std::string_view text, int newest_format) {
  Json json = NEAP_TRY(parse_json(text));
  const auto format = json.find("format");
  if (format == json.end() || !format->is_number_integer()) {
    return malformed_document(std::invalid_argument("it has no format version"));
  }
  if (*format > newest_format) {
    return fail("newer_format", fmt::format("a newer neap wrote this document, in format {}", to_text(*format)),
                "upgrade neap");
  }
  return json;
}

}  // namespace neap
