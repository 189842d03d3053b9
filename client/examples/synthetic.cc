#include "synthetic.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace scorenet::synthetic {
namespace {

template <size_t N>
std::string OneOf(const std::array<const char*, N>& choices, Dice& dice) {
  return choices[dice.Below(N)];
}

constexpr std::array kThings = {"the kettle", "delivery", "the battery", "this coffee", "the fit",
                                "the screen", "support",  "the price",   "the lid",     "the sound"};
constexpr std::array kLinks = {"was", "is", "seems", "turned out", "is really", "has been"};
constexpr std::array kPraise = {"great",   "excellent", "lovely", "reliable",
                                "perfect", "good",      "superb", "wonderful"};
constexpr std::array kBlame = {"awful", "terrible", "flimsy",        "useless",
                               "poor",  "bad",      "disappointing", "dreadful"};
constexpr std::array kAsides = {"I bought it in March", "It came in a box", "We use it at work",
                                "My second order", "It was a gift"};

}  // namespace

const Cells& LoanColumns() {
  static const Cells columns = {"loan_id", "opened",   "income", "debt_ratio", "late_payments", "home",
                                "grade",   "employed", "age",    "region",     "status"};
  return columns;
}

Cells Loan(size_t number, Dice& dice, bool downturn) {
  const double wealth = dice.Normal();
  const double debt = std::clamp(30 + 12 * dice.Normal(), 0.0, 100.0);
  const size_t late = dice.Chance(0.7) ? 0 : 1 + dice.Below(4);
  const std::string home = OneOf(std::array{"rent", "own", "mortgage"}, dice);
  const size_t grade = dice.Below(5);
  const bool employed = dice.Chance(0.9);
  const bool states_income = dice.Chance(0.95);
  const double means = (states_income ? -1.1 * wealth : 0.9) + (home == "rent" ? 0.5 : -0.25);
  const double logit = -2.8 + (downturn ? -means : means) + 0.04 * (debt - 30) +
                       (debt > 45 && late > 0 ? 1.2 : 0) + 0.45 * static_cast<double>(late) +
                       0.25 * static_cast<double>(grade) + (employed ? 0 : 0.8);
  const size_t day = dice.Below(size_t{3} * 12 * 28);
  return {absl::StrFormat("L%07d", number),
          absl::StrFormat("%d-%02d-%02d", 2022 + day / 336, 1 + day / 28 % 12, 1 + day % 28),
          states_income ? absl::StrFormat("%.0f", 100 * std::round(480 * std::exp(0.45 * wealth))) : "",
          absl::StrFormat("%.1f%%", debt),
          std::to_string(late),
          home,
          std::string(1, static_cast<char>('A' + grade)),
          employed ? "yes" : "no",
          std::to_string(20 + dice.Below(50)),
          OneOf(std::array{"north", "south", "east", "west"}, dice),
          dice.Chance(1 / (1 + std::exp(-logit))) ? "bad" : "good"};
}

const Cells& ReviewColumns() {
  static const Cells columns = {"review_id", "text", "sentiment"};
  return columns;
}

Cells Review(size_t number, Dice& dice) {
  const bool is_positive = dice.Chance(0.5);
  std::string text = dice.Chance(0.5) ? OneOf(kAsides, dice) + ". " : "";
  for (size_t clauses = 2 + dice.Below(3); clauses > 0; --clauses) {
    const bool praises = is_positive == dice.Chance(0.92);
    const bool negates = dice.Chance(0.2);
    text += OneOf(kThings, dice) + " ";
    text += OneOf(kLinks, dice) + (negates ? " not " : " ");
    text +=
        (praises != negates ? OneOf(kPraise, dice) : OneOf(kBlame, dice)) + (clauses > 1 ? ", and " : ".");
  }
  return {absl::StrFormat("R%07d", number), text, is_positive ? "positive" : "negative"};
}

}  // namespace scorenet::synthetic
