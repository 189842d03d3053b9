#include "server/table/cell.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>

#include "server/base/random.h"
#include "server/table/bag.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

using Kind = Parsed::Kind;
using Decimal = CellFormat::Decimal;
using DateOrder = CellFormat::DateOrder;

Parsed Number(std::string_view text, Decimal decimal = Decimal::kPoint) {
  return ParseNumber({.text = text}, {decimal});
}
Parsed Date(std::string_view text, DateOrder order = DateOrder::kUnstated) {
  return ParseDate({.text = text}, {.date_order = order});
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
  for (const char* text : {"", " ", "NA", "n/a", "NaN", "null", "?", "#N/A", "-", "None"}) {
    EXPECT_EQ(Number(text).kind, Kind::kMissing) << text;
  }
  EXPECT_EQ(ParseNumber({.number = NAN, .is_number = true}, {}).kind, Kind::kMissing);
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

TEST(LevelKey, JoinsSpellingsOfOneValueAndKeepsCodesApart) {
  const auto key = [](std::string_view text) {
    std::string storage;
    return std::string(LevelKey({.text = text}, {}, storage));
  };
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
