#include "formats/yaml/parse.h"

#include <yaml.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/text.h"
#include "formats/yaml/encoding.h"
#include "formats/yaml/syntax_error.h"

namespace neap::formats::yaml {
namespace {

// What is needed of a libyaml event, owned.
struct Event {
  yaml_event_type_t type = YAML_NO_EVENT;
  Position position;
  std::string anchor;
  std::string tag;
  std::string text;
  bool bare = false;
  std::optional<Position> text_position;
};

std::string_view view(const char* text) { return text == nullptr ? "" : text; }
std::string_view view(const yaml_char_t* text) { return view(reinterpret_cast<const char*>(text)); }

Position position_of(const yaml_mark_t& mark) {
  return {static_cast<int>(mark.line) + 1, static_cast<int>(mark.column) + 1};
}

Event copy_of(const yaml_event_t& raw) {
  Event event{.type = raw.type, .position = position_of(raw.start_mark)};
  const auto take_properties = [&](const auto& data) {
    event.anchor = view(data.anchor);
    event.tag = view(data.tag);
  };
  if (raw.type == YAML_ALIAS_EVENT) event.anchor = view(raw.data.alias.anchor);
  if (raw.type == YAML_SEQUENCE_START_EVENT) take_properties(raw.data.sequence_start);
  if (raw.type == YAML_MAPPING_START_EVENT) take_properties(raw.data.mapping_start);
  if (raw.type == YAML_SCALAR_EVENT) {
    take_properties(raw.data.scalar);
    event.text.assign(reinterpret_cast<const char*>(raw.data.scalar.value), raw.data.scalar.length);
    event.bare = raw.data.scalar.style == YAML_PLAIN_SCALAR_STYLE && event.tag != YAML_STR_TAG && event.tag != "!";
  }
  return event;
}

bool is_known_tag(std::string_view tag) {
  constexpr std::string_view known[] = {
      "", "!", YAML_STR_TAG, YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG, YAML_NULL_TAG, YAML_SEQ_TAG, YAML_MAP_TAG};
  return std::ranges::count(known, tag) > 0;
}

Node scalar_of(const Event& event) {
  constexpr std::string_view nulls[] = {"", "~", "null", "Null", "NULL"};
  const bool is_null = event.bare && std::ranges::count(nulls, event.text) > 0;
  return {.kind = is_null ? Kind::null : Kind::scalar,
          .position = event.position,
          .text = event.text,
          .bare = event.bare,
          .text_position = event.text_position};
}

// JSON writes a character above U+FFFF as two escapes, which YAML 1.1 refuses.
std::string with_whole_escapes(std::string text) {
  if (!trim(text).starts_with('{') || !text.contains("\\u")) return text;
  const auto half_at = [&](std::size_t at, unsigned first) -> std::optional<unsigned> {
    unsigned unit = 0;
    if (at + 6 > text.size() || text.compare(at, 2, "\\u") != 0) return std::nullopt;
    std::from_chars(&text[at + 2], &text[at + 6], unit, 16);
    return unit >= first && unit < first + 0x400 ? std::optional(unit - first) : std::nullopt;
  };
  std::string whole;
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size();) {
    const auto high = is_quoted ? half_at(at, 0xd800) : std::nullopt;
    if (const auto low = high ? half_at(at + 6, 0xdc00) : std::nullopt) {
      whole += fmt::format("\\U{:08x}", 0x10000 + (*high << 10) + *low);
      at += 12;
      continue;
    }
    is_quoted ^= text[at] == '"';
    const std::size_t length = is_quoted && text[at] == '\\' ? 2 : 1;
    whole.append(text, at, length);
    at += length;
  }
  return whole;
}

class Parser {
 public:
  Parser(std::string_view bytes, Report& report, int file)
      : text_(with_whole_escapes(to_utf8(bytes))), report_(report), file_(file) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text_.data()), text_.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { yaml_parser_delete(&parser_); }

  Result<Node> read_document() {
    NEAP_TRY(next());  // the start of the stream
    Node root;
    if (const Event start = NEAP_TRY(next()); start.type == YAML_DOCUMENT_START_EVENT) {
      const Event first = NEAP_TRY(next());
      root = NEAP_TRY(read_node(first, 0));
      NEAP_TRY(next());  // the end of the document
      for (Event after = NEAP_TRY(next()); after.type == YAML_DOCUMENT_START_EVENT; after = NEAP_TRY(next())) {
        if (const Event content = NEAP_TRY(next()); content.bare && content.text.empty()) {
          NEAP_TRY(next());  // a closing '---' only starts an empty document, which ends here
          continue;
        }
        return refuse(after.position, {"yaml_second_document", "a second YAML document starts here",
                                       "remove this '---', or give each cluster a file of its own"});
      }
    }
    if (root.kind != Kind::null) return root;
    return refuse({}, {"empty_file", "the file holds no settings", "write its settings in it, or name another file"});
  }

 private:
  Failure refuse(Position position, Error error) {
    position.file = file_;
    report_.error(position, error);
    return Failure(std::move(error));
  }

  std::optional<Position> locate_text(const yaml_event_t& raw, const Event& event) {
    Position position = event.position;
    if (raw.data.scalar.style != YAML_LITERAL_SCALAR_STYLE) {
      if (raw.start_mark.line != raw.end_mark.line || event.text.contains('\n') || !event.anchor.empty()) return {};
      position.column += raw.data.scalar.style == YAML_PLAIN_SCALAR_STYLE ? 0 : 1;
      return position;
    }
    if (lines_.empty()) lines_ = split(text_, '\n');
    const std::size_t first = raw.start_mark.line + 1 + std::min(event.text.find_first_not_of('\n'), event.text.size());
    const auto indent = first < lines_.size() ? lines_[first].find_first_not_of(' ') : std::string_view::npos;
    if (indent == std::string_view::npos) return std::nullopt;
    return Position{position.line + 1, static_cast<int>(indent) + 1, file_};
  }

  Result<Event> next() {
    yaml_event_t raw;
    if (yaml_parser_parse(&parser_, &raw) != 0) {
      Event event = copy_of(raw);
      event.position.file = file_;
      if (raw.type == YAML_SCALAR_EVENT) event.text_position = locate_text(raw, event);
      yaml_event_delete(&raw);
      return event;
    }
    if (parser_.error == YAML_READER_ERROR) {
      return refuse(position_of_byte(text_, parser_.problem_offset),
                    {"not_text", "the file is not YAML text: it holds a control character or a byte that is not UTF-8",
                     "remove the character and save the file as UTF-8, or name another file"});
    }
    const auto [position, error] = explain({view(parser_.context), position_of(parser_.context_mark),
                                            view(parser_.problem), position_of(parser_.problem_mark)},
                                           text_);
    return refuse(position, error);
  }

  // Called before anything is built or copied, so that a few nested aliases cannot fill the memory.
  Result<> spend(Size size, int depth, Position position) {
    if (depth + size.depth > deepest_nesting) {
      return refuse(position, {"yaml_too_deep", fmt::format("values are nested more than {} deep", deepest_nesting),
                               "remove the extra brackets or levels of indentation"});
    }
    spent_.values += size.values;
    spent_.bytes += size.bytes;
    if (spent_.values <= most_values && spent_.bytes <= most_bytes) return {};
    return refuse(position, {"yaml_too_large",
                             fmt::format("with its aliases expanded, the file exceeds {} values or {} MiB", most_values,
                                         most_bytes >> 20),
                             "shorten the file, and use fewer aliases inside anchored values"});
  }

  Result<Node> read_node(const Event& event, int depth) {
    if (event.type == YAML_ALIAS_EVENT) return expand_alias(event, depth);
    if (!is_known_tag(event.tag)) {
      return refuse(event.position,
                    {"yaml_tag", "a value that starts with ! is a YAML tag, which neap cannot evaluate",
                     "write the value itself in place of a !Ref or !Sub; quote text that starts with !"});
    }
    NEAP_TRY(spend({.values = 1, .bytes = event.text.size()}, depth, event.position));
    Node node = scalar_of(event);
    if (event.type == YAML_SEQUENCE_START_EVENT) node = NEAP_TRY(read_list(event.position, depth + 1));
    if (event.type == YAML_MAPPING_START_EVENT) node = NEAP_TRY(read_map(event.position, depth + 1));
    if (!event.anchor.empty()) {
      NEAP_TRY(spend(size_of(node), depth, event.position));
      anchors_.insert_or_assign(event.anchor, node);
    }
    return node;
  }

  Result<Node> expand_alias(const Event& alias, int depth) {
    const auto anchored = anchors_.find(alias.anchor);
    if (anchored == anchors_.end()) {
      const auto name = excerpt(alias.anchor);
      return refuse(alias.position, {"yaml_alias", fmt::format("*{} refers to no complete value above it", name),
                                     fmt::format("mark an earlier value with &{}, or quote this text", name)});
    }
    NEAP_TRY(spend(size_of(anchored->second), depth, alias.position));
    Node copy = anchored->second;
    copy.position = alias.position;
    return copy;
  }

  Result<Node> read_list(Position position, int depth) {
    Node list{.kind = Kind::list, .position = position};
    while (true) {
      const Event event = NEAP_TRY(next());
      if (event.type == YAML_SEQUENCE_END_EVENT) return list;
      Node item = NEAP_TRY(read_node(event, depth));
      list.items.push_back(std::move(item));
    }
  }

  Result<Node> read_map(Position position, int depth) {
    Node map{.kind = Kind::map, .position = position};
    std::map<std::string, int> line_of_key;
    std::vector<Entry> merged;
    while (true) {
      const Event event = NEAP_TRY(next());
      if (event.type == YAML_MAPPING_END_EVENT) break;
      const Node key = NEAP_TRY(read_key(event, depth));
      const Event value_event = NEAP_TRY(next());
      Node value = NEAP_TRY(read_node(value_event, depth));
      if (key.bare && key.text == "<<") {
        NEAP_TRY(collect_merged(std::move(value), merged));
      } else if (const auto [first, is_new] = line_of_key.emplace(key.text, key.position.line); is_new) {
        map.entries.push_back({key.text, key.position, std::move(value)});
      } else {
        report_.error(key.position,
                      {"duplicate_key", fmt::format("{} is already set on line {}", excerpt(key.text), first->second),
                       "keep one of the two; if this starts a new list item, put '- ' before it"});
      }
    }
    // A map's own keys win over merged ones, and earlier merges over later ones.
    for (Entry& entry : merged) {
      if (line_of_key.emplace(entry.key, entry.position.line).second) map.entries.push_back(std::move(entry));
    }
    return map;
  }

  Result<Node> read_key(const Event& event, int depth) {
    Node key = NEAP_TRY(read_node(event, depth));
    if (key.kind != Kind::list && key.kind != Kind::map) return key;
    return refuse(key.position, {"yaml_syntax", "a list or a map stands where a key belongs",
                                 "if this is a {{ template }} placeholder, fill it in; otherwise quote the text"});
  }

  Result<> collect_merged(Node source, std::vector<Entry>& merged) {
    if (source.kind == Kind::list) {
      for (Node& item : source.items) NEAP_TRY(collect_merged(std::move(item), merged));
      return {};
    }
    if (source.kind != Kind::map) {
      return refuse(source.position, {"yaml_alias", "<< can merge only sections of keys",
                                      "give it the alias of a section, as in '<<: *defaults'"});
    }
    std::ranges::move(source.entries, std::back_inserter(merged));
    return {};
  }

  std::string text_;
  std::vector<std::string_view> lines_;  // once they are needed
  Report& report_;
  int file_;
  yaml_parser_t parser_{};
  std::map<std::string, Node> anchors_;
  Size spent_;
};

}  // namespace

Size size_of(const Node& node) {
  Size size{.values = 1, .bytes = node.text.size()};
  const auto add = [&](const Node& child) {
    const Size inner = size_of(child);
    size = {size.values + inner.values, size.bytes + inner.bytes, std::max(size.depth, inner.depth + 1)};
  };
  for (const Node& item : node.items) add(item);
  for (const Entry& entry : node.entries) {
    size.bytes += entry.key.size();
    add(entry.value);
  }
  return size;
}

std::optional<Node> parse(std::string_view bytes, Report& report, int file) {
  if (bytes.size() > most_bytes) {
    report.error({.file = file}, {"yaml_too_large", fmt::format("the file is larger than {} MiB", most_bytes >> 20),
                                  "check that this is the cluster's file"});
    return std::nullopt;
  }
  auto root = Parser(bytes, report, file).read_document();
  if (!root) return std::nullopt;
  return *std::move(root);
}

}  // namespace neap::formats::yaml
