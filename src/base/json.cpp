#include "base/json.h"

namespace neap {
namespace {

// The library's own way to watch a parse takes a time that is quadratic in the length of a list.
bool is_too_deep(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '[' || c == '{') {
      if (++depth > 65) return true;
    } else if (c == ']' || c == '}') {
      --depth;
    }
  }
  return false;
}

}  // namespace

std::string to_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Failure malformed_document(const std::exception& error) {
  return fail("bad_document", fmt::format("the document is damaged: {}", error.what()),
              "restore it, or remove the cluster with neap down");
}

Result<Json> parse_json(std::string_view text) {
  // Copying and printing a value recurse, so its depth is bounded here.
  if (is_too_deep(text)) return malformed_document(std::invalid_argument("it is nested too deeply"));
  try {
    return Json::parse(text);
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
