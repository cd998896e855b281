#include "formats/toolkit/syntax.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"

namespace neap::formats::toolkit {
namespace {

using Form = Expression::Form;

// From the loosest binding to the tightest.
constexpr auto binary_operators = std::to_array<std::string_view>({"||", "&&", "== !=", "<= >= < >", "+ -", "* / %"});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_name(unsigned char c) { return c >= 0x80 || c == '_' || std::isalpha(c) != 0; }
bool continues_name(char c) { return starts_name(c) || is_digit(c) || c == '-'; }

Expression literal(Value value, std::size_t offset) { return {.offset = offset, .value = std::move(value)}; }

template <class... Parts>
Expression made_of(Form form, std::size_t offset, Parts... parts) {
  Expression made{.form = form, .offset = offset};
  (made.parts.push_back(std::move(parts)), ...);
  return made;
}

// One piece alone keeps its type.
Expression joined(std::vector<Expression> pieces, std::size_t offset) {
  std::erase_if(pieces, [](const Expression& piece) { return piece.value == Value::of_text(""); });
  if (pieces.empty()) return literal(Value::of_text(""), offset);
  if (pieces.size() == 1) return std::move(pieces.front());
  return {.form = Form::text, .offset = offset, .parts = std::move(pieces)};
}

std::string utf8_of(std::uint32_t code) {
  if (code < 0x80) return {static_cast<char>(code)};
  std::string bytes;
  std::uint32_t room = 0x3f;  // in the first byte
  for (; code > room; code >>= 6, room >>= 1) bytes.insert(bytes.begin(), static_cast<char>(0x80 | (code & 0x3f)));
  return static_cast<char>((~room << 1) | code) + bytes;
}

// After its first error it sees only the end of the text, so every loop ends and every call returns.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  const std::optional<SyntaxError>& error() const { return error_; }

  Expression whole() {
    Expression parsed = expression();
    skip_space();
    if (at_ < text_.size()) refuse("more follows the end of the expression");
    return parsed;
  }

  Expression blueprint_text() {
    std::vector<Expression> pieces;
    std::string plain;
    while (at_ < text_.size()) {
      const std::size_t opening = std::min(text_.find("$(", at_), text_.size());
      const std::string_view before = text_.substr(at_, opening - at_);
      const std::size_t slashes = opening == text_.size() ? 0 : before.size() - (before.find_last_not_of('\\') + 1);
      plain += before.substr(0, before.size() - slashes + slashes / 2);
      at_ = opening;
      if (!take_here("$(")) break;
      if (slashes % 2 == 1) {
        plain += "$(";
        continue;
      }
      pieces.push_back(literal(Value::of_text(std::exchange(plain, {})), opening));
      pieces.push_back(expression());
      expect(")");
    }
    pieces.push_back(literal(Value::of_text(plain), at_));
    return joined(std::move(pieces), 0);
  }

 private:
  void refuse(std::string cause, bool is_valid_hcl = false) {
    if (!error_) error_ = {at_, std::move(cause), is_valid_hcl};
    at_ = text_.size();
  }

  char next() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  void skip_space() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take_here(std::string_view token) {
    if (!text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  bool take(std::string_view token) {
    skip_space();
    return take_here(token);
  }

  void refuse_for_want_of(std::string_view wanted) {
    refuse(at_ == text_.size()
               ? fmt::format("it ends where {} belongs", wanted)
               : fmt::format("'{}' stands where {} belongs", excerpt(word_at_start(text_.substr(at_))), wanted));
  }

  static std::string_view word_at_start(std::string_view text) { return text.substr(0, text.find_first_of(" \n", 1)); }

  void expect(std::string_view token) {
    if (!take(token)) refuse_for_want_of(fmt::format("'{}'", token));
  }

  std::string_view next_name() {
    skip_space();
    if (!starts_name(next())) return {};
    const auto rest = text_.substr(at_);
    return rest.substr(0, std::ranges::find_if_not(rest, continues_name) - rest.begin());
  }

  bool take_word(std::string_view word) { return next_name() == word && take_here(word); }

  std::string name() {
    const std::string_view word = next_name();
    at_ += word.size();
    if (word.empty()) refuse_for_want_of("a name");
    return std::string(word);
  }

  // Every level of the tree passes here. Its caller puts the depth back.
  void descend() {
    if (++depth_ > deepest_expression) refuse(fmt::format("it has more than {} levels", deepest_expression));
    if (++parts_ > most_expression_parts) refuse(fmt::format("it has more than {} parts", most_expression_parts));
  }

  Expression expression() {
    const int outer = depth_;
    descend();
    Expression parsed = error_ ? Expression{} : binary(0);
    if (const std::size_t offset = at_; take("?")) {
      parsed = made_of(Form::conditional, offset, std::move(parsed), expression());
      expect(":");
      parsed.parts.push_back(expression());
    }
    depth_ = outer;
    return parsed;
  }

  Expression operation(std::string_view sign, std::size_t offset) {
    descend();
    return {.form = Form::operation, .offset = offset, .name = std::string(sign)};
  }

  Expression binary(std::size_t level) {
    if (level == binary_operators.size()) return unary();
    const int outer = depth_;
    Expression left = binary(level + 1);
    const auto signs = words_of(binary_operators[level]);
    while (true) {
      const auto sign = std::ranges::find_if(signs, [&](std::string_view each) { return take(each); });
      if (sign == signs.end()) break;
      Expression made = operation(*sign, at_ - sign->size());
      made.parts.push_back(std::move(left));
      made.parts.push_back(binary(level + 1));
      left = std::move(made);
    }
    depth_ = outer;
    return left;
  }

  Expression unary() {
    if (!take("-") && !take("!")) return with_suffixes(primary());
    Expression made = operation(text_.substr(at_ - 1, 1), at_ - 1);
    made.parts.push_back(unary());
    --depth_;
    return made;
  }

  Expression with_suffixes(Expression subject) {
    const int outer = depth_;
    while (true) {
      skip_space();
      const std::size_t offset = at_;
      if (text_.substr(at_).starts_with("...") || (next() != '.' && next() != '[')) break;
      descend();
      if (take_here("[*]") || take_here(".*")) {
        subject = made_of(Form::splat, offset, std::move(subject), with_suffixes({.form = Form::name}));
      } else if (take_here(".")) {
        Value key = is_digit(next()) ? Value::of_text(digits()) : Value::of_text(name());
        subject = made_of(Form::index, offset, std::move(subject), literal(std::move(key), offset));
      } else if (take_here("[")) {
        subject = made_of(Form::index, offset, std::move(subject), expression());
        expect("]");
      }
    }
    depth_ = outer;
    return subject;
  }

  std::string digits() {
    std::string found;
    while (is_digit(next())) found += text_[at_++];
    return found;
  }

  Expression number() {
    const std::size_t offset = at_;
    double value = 0;
    const auto parsed = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    at_ = parsed.ptr - text_.data();
    if (text_[at_ - 1] == '.') --at_;  // without digits after it, it is not the number's
    if (parsed.ec != std::errc{}) refuse("a number is too large");
    return literal(Value::of_number(value), offset);
  }

  Expression primary() {
    skip_space();
    const std::size_t offset = at_;
    if (is_digit(next())) return number();
    if (take_here("\"")) return quoted(offset);
    if (take_here("[")) return take_word("for") ? loop(Form::list_for, offset) : items({Form::list, offset}, "]");
    if (take_here("{")) return take_word("for") ? loop(Form::map_for, offset) : map(offset);
    if (take_here("(")) {
      Expression inner = expression();
      expect(")");
      return inner;
    }
    if (text_.substr(at_).starts_with("<<")) refuse("it holds a heredoc", true);
    if (!starts_name(next())) refuse_for_want_of("a value");
    if (take_word("true")) return literal(Value::of_flag(true), offset);
    if (take_word("false")) return literal(Value::of_flag(false), offset);
    if (take_word("null")) return literal({}, offset);
    Expression named{.form = Form::name, .offset = offset, .name = name()};
    if (!take_here("(")) return named;
    named.form = Form::call;
    return items(std::move(named), ")");
  }

  Expression items(Expression made, std::string_view closing) {
    while (!error_ && !take(closing)) {
      made.parts.push_back(expression());
      made.expands = made.form == Form::call && take("...");
      if (!made.expands && take(",")) continue;
      expect(closing);
      break;
    }
    return made;
  }

  // A line end also separates entries, and YAML may have folded it into a space.
  Expression map(std::size_t offset) {
    Expression made{.form = Form::map, .offset = offset};
    while (!error_ && !take("}")) {
      const bool is_computed = next() == '(';
      Expression key = expression();
      if (key.form == Form::name && !is_computed) key = literal(Value::of_text(key.name), key.offset);
      made.parts.push_back(std::move(key));
      if (!take(":")) expect("=");
      made.parts.push_back(expression());
      take(",");
    }
    return made;
  }

  Expression loop(Form form, std::size_t offset) {
    Expression made{.form = form, .offset = offset, .name = name()};
    if (take(",")) made.key_name = std::exchange(made.name, name());
    if (!take_word("in")) refuse_for_want_of("'in'");
    made.parts = {expression(), literal(Value::of_flag(true), offset)};
    expect(":");
    made.parts.push_back(expression());
    if (form == Form::map_for) {
      expect("=>");
      made.parts.insert(made.parts.begin() + 2, expression());
      made.expands = take("...");
    }
    if (take_word("if")) made.parts[1] = expression();
    expect(form == Form::map_for ? "}" : "]");
    return made;
  }

  std::string escape() {
    constexpr std::string_view letters = "nrt\"\\";
    if (const auto index = letters.find(next()); index != std::string_view::npos) {
      ++at_;
      return {"\n\r\t\"\\"[index]};
    }
    const auto hex = text_.substr(std::min(at_ + 1, text_.size()), next() == 'u' ? 4 : 8);
    std::uint32_t code = 0;
    const bool is_code = std::from_chars(hex.begin(), hex.end(), code, 16).ptr == hex.end() && hex.size() >= 4;
    if ((next() != 'u' && next() != 'U') || !is_code || code > 0x10ffff) {
      refuse("a backslash in quotes starts no escape");
      return {};
    }
    at_ += 1 + hex.size();
    return utf8_of(code);
  }

  Expression quoted(std::size_t offset) {
    std::vector<Expression> pieces;
    std::string plain;
    while (!error_ && !take_here("\"")) {
      if (at_ == text_.size()) {
        refuse("a quote is not closed");
      } else if (take_here("$${") || take_here("%%{")) {
        plain += text_.substr(at_ - 2, 2);
      } else if (take_here("%{")) {
        refuse("it holds a %{ } directive", true);
      } else if (take_here("${")) {
        pieces.push_back(literal(Value::of_text(std::exchange(plain, {})), offset));
        pieces.push_back(expression());
        expect("}");
      } else if (take_here("\\")) {
        plain += escape();
      } else {
        plain += text_[at_++];
      }
    }
    pieces.push_back(literal(Value::of_text(plain), offset));
    return joined(std::move(pieces), offset);
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int depth_ = 0;
  std::size_t parts_ = 0;
  std::optional<SyntaxError> error_;
};

}  // namespace

std::expected<Template, SyntaxError> parse_template(std::string_view text) {
  const std::string_view trimmed = trim(text);
  if (trimmed.starts_with("\\((") && trimmed.ends_with("))"))
    return Template{literal(Value::of_text(std::string(trimmed.substr(1))), 0)};
  const bool is_raw = trimmed.starts_with("((") && trimmed.ends_with("))");
  Parser parser(text);
  Template parsed{is_raw ? parser.whole() : parser.blueprint_text(), is_raw ? Dialect::terraform : Dialect::blueprint};
  if (parser.error()) return std::unexpected(*parser.error());
  return parsed;
}

}  // namespace neap::formats::toolkit
