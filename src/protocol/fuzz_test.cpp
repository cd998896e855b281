#include <random>
#include <set>

#include "base/json.h"
#include "base/testing.h"
#include "base/text.h"
#include "protocol/node_messages.h"
#include "protocol/store_documents.h"

namespace neap {
namespace {

using Pointer = Json::json_pointer;

// Taken from where they are listed, so that a new member is tried without a change here.
std::set<std::string> member_names() {
  std::set<std::string> names;
  for (const char* file : {"src/protocol/documents.cpp", "src/protocol/members.h"}) {
    std::string text = read_file(file).value();
    std::ranges::replace_if(text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
    for (const auto word : words_of(text)) {
      if (word == lower_case(word)) names.emplace(word);
    }
  }
  return names;
}

// Finds each member of a document by trial, and gives it every kind of value, whole and damaged.
template <class Document>
class Fuzzer {
 public:
  int members_found() {
    explore({{"format", 1}}, Pointer());
    return members_;
  }

 private:
  static bool accepts(const std::string& text) {
    const auto read = decode<Document>(text);
    if (!read) {
      EXPECT_TRUE(read.error().code == "bad_document" || read.error().code == "newer_format") << text;
      return false;
    }
    const std::string written = encode(*read);
    EXPECT_EQ(encode(decode<Document>(written).value()), written) << text;
    return true;
  }

  static Json with(Json document, const Pointer& place, const Json& value) {
    document[place] = value;
    return document;
  }

  void explore(const Json& document, const Pointer& object) {
    static const Json values =
        Json::parse(R"([null, true, -1, 1.5, 1e300, 18446744073709551615, "", "\u0000ñ", [], [""], [[1]], {"": 1}])");
    static const Json fits_no_member = Json::parse("[[[[1]]]]");
    static const auto names = member_names();
    // A map takes any name, so there is nothing to find in it.
    if (!decode<Document>(with(document, object / "No such member", fits_no_member).dump())) return;
    for (const std::string& name : names) {
      const Pointer member = object / name;
      if (name == "format" || decode<Document>(with(document, member, fits_no_member).dump())) continue;
      ++members_;
      for (const Json& value : values) {
        std::string text = with(document, member, value).dump();
        if (!accepts(text)) continue;
        text[random_() % text.size()] = "{}[]\":,0-e\\\xff"[random_() % 12];
        accepts(text);
      }
      // Members of one name hold one type, so each is explored once.
      const Json as_object = with(document, member, Json::object());
      const Json as_list = with(document, member, Json::array({Json::object()}));
      if (accepts(as_object.dump()) && explored_.insert(name).second) explore(as_object, member);
      if (accepts(as_list.dump()) && explored_.insert(name).second) explore(as_list, member / 0);
    }
  }

  std::mt19937 random_{1};
  std::set<std::string> explored_;
  int members_ = 0;
};

template <class... Documents>
void expect_members_in() {
  for (const int found : {Fuzzer<Documents>().members_found()...}) EXPECT_GT(found, 0);
}

TEST(Decoding, ANumberThatDoesNotFitIsRefused) {
  const auto count_in = [](std::string_view number) {
    return decode<Status>(fmt::format(R"({{"format":1,"capacity":{{"usable":{}}}}})", number));
  };
  EXPECT_EQ(count_in("2147483647")->capacity.usable, 2147483647);
  for (const char* number : {"2147483648", "-2147483649", "1e300", "1e10"}) EXPECT_FALSE(count_in(number)) << number;
}

TEST(Fuzzing, AnyValueOfAnyMemberIsRefusedOrSurvivesARoundTrip) {
  EXPECT_GT(Fuzzer<Desired>().members_found(), 80);
  expect_members_in<Error, BootData, Enrolment, Admission, Report, Watch, Update, JobStart, LeaseRecord, Status,
                    Whereabouts>();
}

}  // namespace
}  // namespace neap
