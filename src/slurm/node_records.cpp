#include "slurm/node_records.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace neap::slurm {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr std::string_view name_key = "NodeName=";

// Where `key` starts a word.
std::size_t find_key(std::string_view text, std::string_view key) {
  std::size_t at = text.find(key);
  while (at != nowhere && at != 0 && text[at - 1] != ' ') at = text.find(key, at + 1);
  return at;
}

std::string_view word_after(std::string_view text, std::string_view key) {
  const auto at = find_key(text, key);
  if (at == nowhere) return {};
  text.remove_prefix(at + key.size());
  return text.substr(0, text.find(' '));
}

// "disk errors [root@2026-01-31T12:00:00]", and in the one-line layout whatever follows.
void read_reason(std::string_view text, NodeRecord& record) {
  for (auto open = text.find(" ["); open != nowhere; open = text.find(" [", open + 1)) {
    const auto close = text.find(']', open);
    const std::string_view stamp = text.substr(open + 2, close - open - 2);
    if (close == nowhere || !stamp.contains('@') || stamp.contains('[')) continue;
    record.reason = text.substr(0, open);
    record.reason_time = stamp.substr(stamp.rfind('@') + 1);
    return;
  }
  record.reason = text;
}

}  // namespace

void NodeRecordReader::read(std::string_view line) {
  const std::string_view text = trim(line);
  if (text.empty()) return;
  const std::size_t indent = text.data() - line.data();
  // The later lines of a reason are indented further than any key.
  if (text.starts_with(name_key) && (!in_free_text_ || indent <= indent_)) {
    finish();
    indent_ = std::min(indent_, indent);
    record_ = {.name = std::string(word_after(text, name_key)), .doubtful = after_raw_text_};
  }
  if (!record_.name.empty()) read_fields(text);
}

void NodeRecordReader::read_fields(std::string_view text) {
  const auto raw = std::min(find_key(text, "Comment="), find_key(text, "Extra="));
  const auto reason = find_key(text, "Reason=");
  if (!in_free_text_) {
    std::string_view fields = text.substr(0, std::min(raw, reason));
    // Features and the node's own account of its system come before this, and may hold anything.
    if (const auto boards = find_key(fields, "Boards="); boards != nowhere) {
      fields.remove_prefix(boards);
      if (!std::exchange(has_sizes_, true) && find_key(fields, "State=") != nowhere) record_.state.clear();
    }
    if (record_.state.empty()) record_.state = word_after(fields, "State=");
    if (record_.partitions.empty()) record_.partitions = word_after(fields, "Partitions=");
    if (reason < raw) read_reason(text.substr(reason + std::string_view("Reason=").size()), record_);
  }
  if (raw != nowhere) after_raw_text_ = true;
  if (raw != nowhere || reason != nowhere) in_free_text_ = true;
  // Only a whole record shows that the raw text before it has ended.
  if (raw == nowhere && !in_free_text_ && has_sizes_ && !record_.state.empty()) after_raw_text_ = false;
}

void NodeRecordReader::finish() {
  if (!record_.name.empty() && !record_.state.empty() && (has_sizes_ || !record_.doubtful)) take_(std::move(record_));
  record_ = {};
  in_free_text_ = has_sizes_ = false;
}

}  // namespace neap::slurm
