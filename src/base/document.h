#pragma once

// Values as versioned JSON documents. NEAP_DOCUMENT in base/json.h makes a type one.

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/files.h"

namespace neap {

template <class Document>
std::string encode(const Document& document);

// Refuses a format newer than this program knows, and ignores members that it does not know.
template <class Document>
Result<Document> decode(std::string_view text);

template <class Document>
Result<std::optional<Document>> read_document(const Path& path) {
  const auto text = NEAP_TRY(read_file_if_present(path));
  if (!text) return std::nullopt;
  auto document = decode<Document>(*text);
  if (!document) {
    return fail(document.error().code, fmt::format("{}: {}", path, document.error().cause), document.error().fix);
  }
  return *std::move(document);
}

}  // namespace neap
