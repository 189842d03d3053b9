#include "server/training/typing/name_hints.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"

namespace scorenet {
namespace {

using Words = std::vector<std::string>;

bool IsAmong(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool IsSubjectWord(std::string_view word) {
  return IsAmong(word, {"customer", "cust",        "client",  "user",       "account",   "acct",
                        "member",   "borrower",    "debtor",  "applicant",  "person",    "patient",
                        "subject",  "participant", "student", "employee",   "household", "subscriber",
                        "author",   "reviewer",    "visitor", "session",    "loan",      "application",
                        "contract", "policy",      "obligor", "cardholder", "email"});
}

bool IsIdentifierWord(std::string_view word) {
  return IsAmong(word, {"id", "key", "no", "nr", "number", "index", "ref", "#", "uuid", "guid"});
}

// In lower case. Words end at marks, spaces and capitals: "LoanID" and "loanid" are "loan" and "id".
Words WordsOf(std::string_view name) {
  Words words;
  char previous = ' ';
  for (const char c : name) {
    if (absl::ascii_isalnum(c) || c == '#' || !absl::ascii_isascii(c)) {
      const bool continues = (absl::ascii_isalnum(previous) || !absl::ascii_isascii(previous)) && c != '#' &&
                             !(absl::ascii_islower(previous) && absl::ascii_isupper(c));
      (continues ? words.back() : words.emplace_back()) += absl::ascii_tolower(c);
    }
    previous = c;
  }
  if (!words.empty() && words.back().ends_with("id") &&
      IsSubjectWord(std::string_view(words.back()).substr(0, words.back().size() - 2))) {
    words.back().resize(words.back().size() - 2);
    words.emplace_back("id");
  }
  return words;
}

}  // namespace

bool IsNamedLikeIdentifier(std::string_view name) {
  const Words words = WordsOf(name);
  if (words.empty()) return false;
  return IsIdentifierWord(words.back()) || words.front() == "unnamed" || words == Words{"level", "0"} ||
         (words.size() == 1 && IsAmong(words[0], {"row", "rowid", "rownames", "rownum", "idx"}));
}

bool IsNamedLikeCode(std::string_view name) {
  const Words words = WordsOf(name);
  return !words.empty() &&
         IsAmong(words.back(), {"id", "code", "cd", "zip", "zip3", "zip5", "zipcode", "postcode", "postal",
                                "postalcode", "plz", "pincode", "naics", "sic", "mcc"});
}

bool IsNamedLikeSubject(std::string_view name) {
  Words words = WordsOf(name);
  if (words == Words{"id"}) return true;
  if (words.size() == 2 && words[0] == "id") return IsSubjectWord(words[1]);
  // "loan" alone is an amount, and "subject" a topic.
  if (words.size() == 1)
    return IsAmong(words[0],
                   {"customer", "client", "user", "username", "borrower", "obligor", "patient", "email"});
  return words.size() > 1 && (IsIdentifierWord(words.back()) || IsAmong(words.back(), {"name", "code"})) &&
         IsSubjectWord(words[words.size() - 2]);
}

bool IsNamedLikeProtectedTrait(std::string_view name) {
  const Words words = WordsOf(name);
  const auto has = [&](std::initializer_list<std::string_view> wanted) {
    return std::ranges::any_of(words, [&](const std::string& word) { return IsAmong(word, wanted); });
  };
  const bool is_of_thing =
      has({"account", "acct", "loan", "credit", "file", "trade", "line", "oldest", "newest", "vehicle", "car",
           "property", "house", "home", "building", "business", "company", "device", "policy"});
  return (has({"age"}) && !is_of_thing) || (has({"personal"}) && has({"status"})) ||
         has({"sex",        "gender",    "male",       "female",      "birth",    "birthdate", "birthday",
              "born",       "dob",       "marital",    "married",     "marriage", "spouse",    "race",
              "ethnic",     "ethnicity", "religion",   "nationality", "native",   "foreign",   "citizenship",
              "disability", "disabled",  "pregnant",   "zip",         "zip3",     "zip5",      "zipcode",
              "postcode",   "postal",    "postalcode", "plz"});
}

}  // namespace scorenet
