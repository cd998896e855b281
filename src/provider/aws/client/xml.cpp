#include "provider/aws/client/xml.h"

#include <expat.h>

#include <algorithm>
#include <climits>
#include <memory>

namespace neap::provider::aws {
namespace {

// Copying and destroying an element recurse.
constexpr std::size_t depth_limit = 64;

struct Builder {
  XML_Parser parser;
  std::vector<Xml> open{1};  // the document, then each element that has not ended
  const char* objection = nullptr;

  void stop(const char* reason) {
    objection = reason;
    XML_StopParser(parser, XML_FALSE);
  }
};

void on_start(void* data, const char* qualified_name, const char**) {
  auto& builder = *static_cast<Builder*>(data);
  const std::string_view name = qualified_name;
  builder.open.push_back({.name = std::string(name.substr(name.rfind(':') + 1))});
  if (builder.open.size() > depth_limit + 1) builder.stop("it is nested too deeply");
}

void on_end(void* data, const char*) {
  auto& open = static_cast<Builder*>(data)->open;
  Xml element = std::move(open.back());
  open.pop_back();
  if (!element.children.empty()) element.text.clear();  // only indentation
  open.back().children.push_back(std::move(element));
}

void on_text(void* data, const char* text, int size) {
  static_cast<Builder*>(data)->open.back().text.append(text, size);
}

// Without one there can be no entities, external or other.
void on_doctype(void* data, const char*, const char*, const char*, int) {
  static_cast<Builder*>(data)->stop("it has a document type");
}

Failure bad_xml(std::string_view flaw) {
  return fail("bad_reply", fmt::format("the reply is not valid XML: {}", flaw),
              "check that the endpoint and any proxy lead to AWS");
}

}  // namespace

const Xml& Xml::operator[](std::string_view child) const {
  static const Xml absent;
  const auto found = std::ranges::find(children, child, &Xml::name);
  return found == children.end() ? absent : *found;
}

Result<Xml> parse_xml(std::string_view text) {
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr), XML_ParserFree);
  if (!parser || text.size() > INT_MAX) return bad_xml("it is too large");
  Builder builder{.parser = parser.get()};
  XML_SetUserData(parser.get(), &builder);
  XML_SetElementHandler(parser.get(), on_start, on_end);
  XML_SetCharacterDataHandler(parser.get(), on_text);
  XML_SetStartDoctypeDeclHandler(parser.get(), on_doctype);
  if (XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()), XML_TRUE) != XML_STATUS_OK) {
    return bad_xml(builder.objection ? builder.objection : XML_ErrorString(XML_GetErrorCode(parser.get())));
  }
  return std::move(builder.open.front().children.front());
}

}  // namespace neap::provider::aws
