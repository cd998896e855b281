#include <algorithm>
#include <array>
#include <optional>

#include "base/text.h"
#include "cli/jmespath/jmespath.h"

namespace neap::cli::jmespath {
namespace {

using Form = Node::Form;

// This also bounds the depth of the tree, and of every walk over it.
constexpr std::size_t most_tokens = 1000;

struct Token {
  std::string_view kind;  // the punctuation itself, or "name", "quoted", "literal", "number" or "end"
  Value value;
  std::size_t offset = 0;
};

// Longer ones first.
constexpr auto punctuation =
    std::to_array<std::string_view>({"[]", "[?", "||", "&&", "<=", ">=", "==", "!=", ".", "*", "[", "]",
                                     "{",  "}",  "(",  ")",  ",",  ":",  "@",  "|",  "&", "<", ">", "!"});

Failure fault_at(std::size_t offset, std::string_view what) {
  return bad_query(fmt::format("{} at column {}", what, offset + 1));
}

// From the quote at `at` to the one that closes it, where `at` is left. An escaped quote loses its backslash unless
// JSON is to read it.
Result<std::string> read_quoted(std::string_view text, std::size_t& at) {
  const std::size_t begin = at;
  const char quote = text[at];
  std::string inside;
  for (++at; at < text.size() && text[at] != quote; ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) {
      if (text[++at] != quote || quote == '"') inside += '\\';
    }
    inside += text[at];
  }
  if (at == text.size()) return fault_at(begin, fmt::format("nothing closes the {}", quote));
  return inside;
}

std::optional<Value> json_in(const std::string& text) {
  if (std::ranges::count(text, '[') + std::ranges::count(text, '{') > std::ptrdiff_t{most_tokens}) return std::nullopt;
  Value value = Value::parse(text, nullptr, false);
  if (value.is_discarded()) return std::nullopt;
  return std::make_optional<Value>(std::move(value));
}

Result<Token> read_token(std::string_view text, std::size_t& at) {
  const std::size_t begin = at;
  const auto run_of = [&](auto belongs) {
    ++at;
    while (at < text.size() && belongs(static_cast<unsigned char>(text[at]))) ++at;
    return text.substr(begin, at - begin);
  };
  const auto first = static_cast<unsigned char>(text[at]);
  if (std::isalpha(first) != 0 || first == '_')
    return Token{"name", run_of([](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }), begin};
  if (std::isdigit(first) != 0 || first == '-') {
    const auto number = parse_integer(run_of([](unsigned char c) { return std::isdigit(c) != 0; }));
    if (!number) return fault_at(begin, "there is no usable number");
    return Token{"number", std::clamp<std::int64_t>(*number, INT32_MIN, INT32_MAX), begin};
  }
  if (first == '\'' || first == '"' || first == '`') {
    const std::string inside = NEAP_TRY(read_quoted(text, at));
    ++at;
    if (first == '\'') return Token{"literal", inside, begin};
    if (auto value = first == '`' ? json_in(inside) : std::nullopt) return Token{"literal", *std::move(value), begin};
    // `text` is an old way to write 'text'.
    const std::size_t skipped = first == '`' ? std::min(inside.find_first_not_of(" \t\r\n"), inside.size()) : 0;
    auto value = json_in('"' + inside.substr(skipped) + '"');
    if (!value) return fault_at(begin, "there is no JSON in the quotes");
    return Token{first == '`' ? "literal" : "quoted", *std::move(value), begin};
  }
  for (const std::string_view kind : punctuation) {
    if (!text.substr(at).starts_with(kind)) continue;
    at += kind.size();
    return Token{kind, nullptr, begin};
  }
  return fault_at(begin, "a character means nothing");
}

Result<std::vector<Token>> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != std::string_view::npos;) {
    if (tokens.size() == most_tokens) return bad_query(fmt::format("it has more than {} parts", most_tokens));
    tokens.push_back(NEAP_TRY(read_token(text, at)));
  }
  tokens.push_back({"end", nullptr, text.size()});
  return tokens;
}

// How tightly a token holds what stands to its left.
int grip_of(std::string_view kind) {
  constexpr std::pair<std::string_view, int> grips[] = {
      {"|", 1},  {"||", 2}, {"&&", 3},  {"==", 5}, {"!=", 5}, {"<", 5},  {"<=", 5}, {">", 5}, {">=", 5},
      {"[]", 9}, {"*", 20}, {"[?", 21}, {".", 40}, {"!", 45}, {"{", 50}, {"[", 55}, {"(", 60}};
  for (const auto& [each, grip] : grips) {
    if (each == kind) return grip;
  }
  return 0;
}

Node unary(Form form, Node part) {
  Node node{.form = form};
  node.parts.push_back(std::move(part));
  return node;
}

Node binary(Form form, Node left, Node right) {
  Node node = unary(form, std::move(left));
  node.parts.push_back(std::move(right));
  return node;
}

class Parser {
 public:
  explicit Parser(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  Result<Node> whole() {
    Node node = NEAP_TRY(expression(0));
    NEAP_TRY(expect("end"));
    return node;
  }

 private:
  const Token& peek(std::size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  const Token& take() { return tokens_[std::min(next_++, tokens_.size() - 1)]; }
  bool accept(std::string_view kind) {
    if (peek().kind != kind) return false;
    ++next_;
    return true;
  }
  Result<> expect(std::string_view kind) {
    if (accept(kind)) return {};
    return unexpected(peek());
  }
  static Failure unexpected(const Token& token) {
    return fault_at(token.offset,
                    token.kind == "end" ? "it breaks off" : fmt::format("the {} is out of place", token.kind));
  }

  Result<Node> expression(int grip) {
    Node left = NEAP_TRY(opening());
    while (grip < grip_of(peek().kind)) left = NEAP_TRY(continuation(std::move(left)));
    return left;
  }

  Result<Node> opening() {
    const std::string_view kind = peek().kind;
    const bool is_an_index =
        peek(1).kind == "number" || peek(1).kind == ":" || (peek(1).kind == "*" && peek(2).kind == "]");
    if (kind == "[]" || kind == "[?" || (kind == "[" && is_an_index)) return continuation({});
    const Token& token = take();
    if (kind == "literal") return Node{.form = Form::literal, .value = token.value};
    if (kind == "name" && accept("(")) return arguments_of(token.value.get<std::string>());
    if (kind == "name" || kind == "quoted") return Node{.form = Form::field, .name = token.value.get<std::string>()};
    if (kind == "@") return Node{};
    if (kind == "*") return project({}, {.form = Form::values}, grip_of("*"));
    if (kind == "!") return unary(Form::negation, NEAP_TRY(expression(grip_of("!"))));
    if (kind == "&") return unary(Form::reference, NEAP_TRY(expression(0)));
    if (kind == "[") return list();
    if (kind == "{") return object();
    if (kind != "(") return unexpected(token);
    Node inner = NEAP_TRY(expression(0));
    NEAP_TRY(expect(")"));
    return inner;
  }

  Result<Node> continuation(Node left) {
    const Token& token = take();
    const std::string_view kind = token.kind;
    const int grip = grip_of(kind);
    if (kind == "." && accept("*")) return project(std::move(left), {.form = Form::values}, grip);
    if (kind == ".") return binary(Form::chain, std::move(left), NEAP_TRY(after_dot(grip)));
    if (kind == "[]") return project(std::move(left), {.form = Form::flatten}, grip);
    if (kind == "[") return brackets(std::move(left));
    if (kind == "[?") {
      Node filter = unary(Form::filter, NEAP_TRY(expression(0)));
      NEAP_TRY(expect("]"));
      return project(std::move(left), std::move(filter), grip);
    }
    if (grip > grip_of("==")) return unexpected(token);
    const Form form = kind == "|"    ? Form::chain
                      : kind == "||" ? Form::either
                      : kind == "&&" ? Form::both
                                     : Form::comparison;
    Node node = binary(form, std::move(left), NEAP_TRY(expression(grip)));
    node.name = kind;
    return node;
  }

  // `source` makes a list of `left`, and what follows applies to each of its items.
  Result<Node> project(Node left, Node source, int grip) {
    Node each;
    if (accept(".")) {
      each = NEAP_TRY(after_dot(grip));
    } else if (peek().kind == "[" || peek().kind == "[?") {
      each = NEAP_TRY(expression(grip));
    } else if (grip_of(peek().kind) > grip_of("[]")) {
      return unexpected(peek());
    }
    return binary(Form::projection, binary(Form::chain, std::move(left), std::move(source)), std::move(each));
  }

  Result<Node> after_dot(int grip) {
    if (accept("[")) return list();
    if (accept("{")) return object();
    if (peek().kind != "name" && peek().kind != "quoted" && peek().kind != "*") return unexpected(peek());
    return expression(grip);
  }

  Result<Node> brackets(Node left) {
    if (accept("*")) {
      NEAP_TRY(expect("]"));
      return project(std::move(left), {}, grip_of("*"));
    }
    Value bounds = Value::array();
    do {
      bounds.push_back(peek().kind == "number" ? take().value : Value());
    } while (bounds.size() < 3 && accept(":"));
    if (bounds.size() == 1 && bounds[0].is_null()) return unexpected(peek());
    NEAP_TRY(expect("]"));
    if (bounds.size() == 1) return binary(Form::chain, std::move(left), {.form = Form::index, .value = bounds[0]});
    if (bounds.size() == 2) bounds.push_back(nullptr);
    return project(std::move(left), {.form = Form::slice, .value = std::move(bounds)}, grip_of("*"));
  }

  Result<Node> list() {
    Node node{.form = Form::list};
    do {
      node.parts.push_back(NEAP_TRY(expression(0)));
    } while (accept(","));
    NEAP_TRY(expect("]"));
    return node;
  }

  Result<Node> object() {
    Node node{.form = Form::object, .value = Value::array()};
    do {
      if (peek().kind != "name" && peek().kind != "quoted") return unexpected(peek());
      node.value.push_back(take().value);
      NEAP_TRY(expect(":"));
      node.parts.push_back(NEAP_TRY(expression(0)));
    } while (accept(","));
    NEAP_TRY(expect("}"));
    return node;
  }

  Result<Node> arguments_of(std::string function) {
    Node node{.form = Form::call, .name = std::move(function)};
    while (!accept(")")) {
      node.parts.push_back(NEAP_TRY(expression(0)));
      accept(",");
    }
    return node;
  }

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
};

}  // namespace

Failure bad_query(std::string cause) {
  return fail("bad_query", std::move(cause), "see jmespath.org for the language");
}

Result<Node> parse(std::string_view expression) { return Parser(NEAP_TRY(tokens_of(expression))).whole(); }

}  // namespace neap::cli::jmespath
