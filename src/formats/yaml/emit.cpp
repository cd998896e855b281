#include "formats/yaml/emit.h"

#include <yaml.h>

namespace neap::formats::yaml {
namespace {

class Emitter {
 public:
  Emitter() {
    yaml_emitter_initialize(&emitter_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
    const auto append = [](void* text, unsigned char* bytes, std::size_t size) {
      static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
      return 1;
    };
    yaml_emitter_set_output(&emitter_, append, &text_);
  }
  Emitter(const Emitter&) = delete;
  ~Emitter() { yaml_emitter_delete(&emitter_); }

  Result<std::string> document(const Node& root) {
    const bool is_whole = send(yaml_stream_start_event_initialize(&event_, YAML_UTF8_ENCODING)) &&
                          send(yaml_document_start_event_initialize(&event_, nullptr, nullptr, nullptr, 1)) &&
                          value(root) && send(yaml_document_end_event_initialize(&event_, 1)) &&
                          send(yaml_stream_end_event_initialize(&event_));
    if (is_whole) return text_;
    return fail("not_text", "a value cannot be written as YAML", "write the file and its variables in UTF-8");
  }

 private:
  bool send(int is_made) { return is_made != 0 && yaml_emitter_emit(&emitter_, &event_) != 0; }

  // The library falls back on quotes for text that cannot have the style.
  bool scalar(std::string text, bool is_bare) {
    const auto style = is_bare               ? YAML_PLAIN_SCALAR_STYLE
                       : text.contains('\n') ? YAML_LITERAL_SCALAR_STYLE
                                             : YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    return send(yaml_scalar_event_initialize(&event_, nullptr, nullptr, reinterpret_cast<yaml_char_t*>(text.data()),
                                             static_cast<int>(text.size()), 1, 1, style));
  }

  bool value(const Node& node) {
    if (node.kind == Kind::null) return scalar("null", true);
    if (node.kind == Kind::scalar) return scalar(node.text, node.bare);
    const bool is_a_list = node.kind == Kind::list;
    bool is_sent =
        send(is_a_list ? yaml_sequence_start_event_initialize(&event_, nullptr, nullptr, 1, YAML_BLOCK_SEQUENCE_STYLE)
                       : yaml_mapping_start_event_initialize(&event_, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE));
    for (const Node& item : node.items) is_sent = is_sent && value(item);
    for (const auto& [key, position, member] : node.entries) {
      const bool has_a_meaning =
          key.empty() || key == "<<" || key == "~" || key == "null" || key == "Null" || key == "NULL";
      is_sent = is_sent && scalar(key, !has_a_meaning) && value(member);
    }
    return is_sent &&
           send(is_a_list ? yaml_sequence_end_event_initialize(&event_) : yaml_mapping_end_event_initialize(&event_));
  }

  yaml_emitter_t emitter_{};
  yaml_event_t event_{};
  std::string text_;
};

}  // namespace

Result<std::string> emit(const Node& root) { return Emitter().document(root); }

}  // namespace neap::formats::yaml
