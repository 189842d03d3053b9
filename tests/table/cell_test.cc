#include "server/table/cell.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>

#include "server/base/random.h"
#include "server/parsing/bag.h"
#include "server/parsing/level.h"
#include "server/parsing/parse.h"
#include "server/table/members.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

using Kind = Parsed::Kind;
using Decimal = CellFormat::Decimal;
using DateOrder = CellFormat::DateOrder;

Parsed Number(std::string_view text, Decimal decimal = Decimal::kPoint) {
  return ParseNumber({.text = text, .format = {decimal}});
}
ParsedDate Date(std::string_view text, DateOrder order = DateOrder::kUnstated, DateRules rules = {}) {
  return ParseDate({.text = text, .format = {.date_order = order}}, rules);
}

TEST(Number, PlainDigitsReadAsTheCLibraryReadsThem) {
  Random random(1);
  for (int trial = 0; trial < 50'000; ++trial) {
    std::string text(1 + random.Below(19), '0');
    for (char& c : text) c = static_cast<char>('0' + random.Below(10));
    if (trial % 3 != 0) text.insert(random.Below(text.size() + 1), ".");
    if (trial % 2 != 0) text.insert(0, "-");
    ASSERT_EQ(Number(text).kind, Kind::kValue) << text;
    ASSERT_EQ(Number(text).value, std::strtod(text.c_str(), nullptr)) << text;
  }
  for (const char* text : {"1.2.3", "--1", "1-2", "1.-2", "1.2x"})
    EXPECT_NE(Number(text).kind, Kind::kValue) << text;
}

TEST(Number, ReadsWhatPeopleWrite) {
  for (const auto& [text, value] : std::vector<std::pair<const char*, double>>{{"12.5", 12.5},
                                                                               {" +1e3 ", 1000},
                                                                               {"83.70%", 83.7},
                                                                               {"$1,200", 1200},
                                                                               {"-$1,200.50", -1200.5},
                                                                               {"(15)", -15},
                                                                               {"15-", -15},
                                                                               {"1'000", 1000},
                                                                               {"12,34,567", 1234567},
                                                                               {"１２", 12},
                                                                               {"5 €", 5},
                                                                               {".5", 0.5},
                                                                               {"−3", -3}}) {
    EXPECT_EQ(Number(text).kind, Kind::kValue) << text;
    EXPECT_EQ(Number(text).value, value) << text;
  }
  EXPECT_EQ(Number("83.70%").unit, "%");
  EXPECT_EQ(Number("1.234,5", Decimal::kComma).value, 1234.5);
  EXPECT_EQ(Number("1 234,5 €", Decimal::kComma).value, 1234.5);
}

TEST(Number, NeverGuessesADecimalMark) {
  EXPECT_EQ(Number("1,5").kind, Kind::kUnclear);
  EXPECT_EQ(Number("1.5", Decimal::kComma).kind, Kind::kUnclear);
  EXPECT_EQ(Number("1.234", Decimal::kUnknown).kind, Kind::kUnclear);
  EXPECT_EQ(Number("1,5", Decimal::kUnknown).value, 1.5);
}

TEST(Number, RefusesWhatIsNoFiniteNumber) {
  for (const char* text :
       {"about 5k", "10²", "1½", "inf", "1e999", "1.2.3", "--1", "0x10", "12-3", "1,2,3"}) {
    EXPECT_EQ(Number(text).kind, Kind::kOther) << text;
  }
}

TEST(Number, HasOneMeaningForEverySpellingOfMissing) {
  for (const char* text : {"", " ", "NA", "n/a", "NaN", "null", "?", "#N/A", "-", "None", "NaT"}) {
    EXPECT_EQ(Number(text).kind, Kind::kMissing) << text;
  }
  EXPECT_EQ(ParseNumber(Cell::Null()).kind, Kind::kMissing);
}

TEST(Date, ReadsTheUsualSpellingsAsOneDay) {
  for (const char* text :
       {"2024-03-15", "2024/3/15", "15.03.2024", "15/03/2024", "3/15/2024", "15 March 2024", "Mar 15th, 2024",
        "20240315", "2024-03-15T08:30:00Z", "Fri, 15 Mar 2024 08:30", "2024年3月15日"}) {
    EXPECT_EQ(Date(text).kind, Kind::kValue) << text;
    EXPECT_EQ(Date(text).value, 19797) << text;
  }
  EXPECT_EQ(Date("Mar-2024").value, 19783);
}

TEST(Date, NeverGuessesAnOrderOrACentury) {
  EXPECT_EQ(Date("01/02/2024").kind, Kind::kUnclear);
  EXPECT_EQ(Date("01/02/2024", DateOrder::kDayFirst).value, Date("2024-02-01").value);
  EXPECT_EQ(Date("01/02/2024", DateOrder::kMonthFirst).value, Date("2024-01-02").value);
  EXPECT_EQ(Date("13/02/2024", DateOrder::kMonthFirst).kind, Kind::kUnclear);
  EXPECT_EQ(Date("15-Mar-24").kind, Kind::kUnclear);
  EXPECT_EQ(Date("2023-02-29").kind, Kind::kOther);
}

TEST(Date, ReadsATwoDigitYearInTheHundredYearsOfItsRules) {
  const DateRules rules{.first_year = 1930};
  const auto day = [&](const char* text, DateOrder order) { return Date(text, order, rules).value; };
  EXPECT_EQ(day("17-Aug-85", DateOrder::kUnstated), Date("1985-08-17").value);
  EXPECT_EQ(day("Aug 17, 29", DateOrder::kUnstated), Date("2029-08-17").value);
  EXPECT_EQ(day("Dec-11", DateOrder::kUnstated), Date("2011-12-01").value);
  EXPECT_EQ(day("01/02/30", DateOrder::kDayFirst), Date("1930-02-01").value);
  EXPECT_EQ(day("01/02/30", DateOrder::kMonthFirst), Date("1930-01-02").value);
  EXPECT_EQ(day("01/02/28", DateOrder::kYearFirst), Date("2001-02-28").value);
  EXPECT_EQ(Date("18/05/22", DateOrder::kUnstated, rules).kind, Kind::kUnclear);
  EXPECT_EQ(Date("1.2.3", DateOrder::kUnstated, rules).kind, Kind::kOther);
}

TEST(Date, KeepsTheTimeOfDayAndConvertsZonesOnlyIfItsRulesSaySo) {
  EXPECT_EQ(Date("2024-03-15").hour, std::nullopt);
  for (const char* text : {"2024-03-15 14:30", "2024-03-15T14:30:00.250+09:00", "Mar 15, 2024 2:30 PM"})
    EXPECT_EQ(Date(text).hour, 14.5) << text;
  for (const char* text : {"2024-03-14T23:30Z", "2024-03-15T01:30:00+02:00", "2024-03-14 18:00 -0530"}) {
    const ParsedDate date = Date(text, DateOrder::kUnstated, {.converts_to_utc = true});
    EXPECT_EQ(date.value, 19796) << text;
    EXPECT_EQ(date.hour, 23.5) << text;
  }
  const ParsedDate typed = ParseDate({.number = 19796.75 * 86400, .kind = Cell::Kind::kTime}, {});
  EXPECT_EQ(typed.value, 19796);
  EXPECT_EQ(typed.hour, 18);
  EXPECT_EQ(ParseTime({.text = "12:15 am"}).value, 0.25);
  EXPECT_EQ(ParseTime({.text = "45:30"}).kind, Kind::kOther);
}

TEST(Boolean, IsToldFromLetterCodes) {
  using Spellings = std::vector<std::string>;
  for (const Spellings& spellings :
       std::vector<Spellings>{{"Y", "N"}, {"t", "F"}, {"yes", "Y", "no", "false"}, {"yes"}})
    EXPECT_TRUE(AreBooleanSpellings(spellings)) << spellings[0];
  for (const Spellings& spellings :
       std::vector<Spellings>{{"F", "N", "T"}, {"F", "N"}, {"F"}, {"T", "F", "Y", "N"}})
    EXPECT_FALSE(AreBooleanSpellings(spellings)) << spellings.size();
}

TEST(Members, KeepTheirTypesAndAreFoundByPath) {
  MembersBuilder inner;
  inner.Add("Size", {.text = "L"});
  inner.Add("code", Cell::Integer(9'007'199'254'740'993));
  MembersBuilder outer;
  std::string storage;
  outer.Add("style", inner.Finish(Cell::Kind::kObject, storage));
  outer.Add("a.b", Cell::Number(1.125));
  outer.Add("gone", Cell::Null());
  const Cell object = outer.Finish(Cell::Kind::kObject, storage);
  EXPECT_EQ(Members(object).Find("style.size").text, "L");
  EXPECT_EQ(Quoted(Members(object).Find("style.code")), "\"9007199254740993\"");
  EXPECT_EQ(Members(object).Find("a.b").number, 1.125);
  EXPECT_TRUE(Members(object).Find("style.colour").is_absent());
  EXPECT_FALSE(Members(object).Find("gone.x").is_absent());
  EXPECT_TRUE(IsBlank(Members(object).Find("gone.x")));
}

TEST(LevelKey, JoinsSpellingsOfOneValueAndKeepsCodesApart) {
  const auto key = [](std::string_view text) { return LevelKey(text); };
  EXPECT_NE(key("2.1"), key("2.10"));
  EXPECT_NE(key("042"), key("42"));
  EXPECT_EQ(LevelKey("042", Matching::kByValue), LevelKey("42.0", Matching::kByValue));
  EXPECT_NE(LevelKey("Aa", Matching::kExact), LevelKey("AA", Matching::kExact));
  EXPECT_EQ(key("1"), key("+1.0"));
  EXPECT_EQ(key(" RENT "), key("rent"));
  EXPECT_EQ(key("Straße"), key("STRASSE"));
  EXPECT_NE(key("1E5"), key("100000"));
  EXPECT_NE(key("12345678901234567890"), key("12345678901234567891"));
}

TEST(Fold, GivesTheSameOnTheFastPathAsIcuDoes) {
  for (char c = '!'; c < 0x7f; ++c) {
    EXPECT_EQ(Fold(std::string(19, c)) + "é", Fold(std::string(19, c) + "É")) << c;
  }
}

TEST(Fold, ComposesAnAccentWhereverItLiesInALongText) {
  for (size_t before = 240; before < 270; ++before) {
    EXPECT_EQ(Fold(std::string(before, 'X') + "E\u0301!"), std::string(before, 'x') + "é!");
  }
}

TEST(Bag, ReadsObjectsAndListsAndRefusesNesting) {
  const std::vector<BagItem> items =
      ParseBag({.text = R"({"shop": "$1,200", "gone": null, "fuel": 2})"}).value();
  ASSERT_EQ(items.size(), 2);
  EXPECT_EQ(items[0].key, "shop");
  EXPECT_EQ(items[0].amount, 1200);
  EXPECT_EQ(ParseBag({.text = R"(["a", 2])"}).value().at(1).key, "2");
  EXPECT_FALSE(ParseBag({.text = R"({"a": {"b": 1}})"}));
  EXPECT_FALSE(ParseBag({.text = std::string(100'000, '[') + std::string(100'000, ']')}));
}

}  // namespace
}  // namespace scorenet
