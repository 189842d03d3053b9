#pragma once

#include <random>
#include <string>
#include <vector>

// Made-up loans and reviews, for the demo, the guides and the tests. A seed gives the same rows everywhere.
namespace scorenet::synthetic {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  // In [0, 1).
  double Uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  // Close to a standard normal.
  double Normal() { return (Uniform() + Uniform() + Uniform() - 1.5) * 2; }
  size_t Below(size_t bound) { return engine_() % bound; }
  bool Chance(double probability) { return Uniform() < probability; }

 private:
  std::mt19937_64 engine_;
};

// Cells as a file would have them; the last is the label.
using Cells = std::vector<std::string>;

const Cells& LoanColumns();
// Risk falls with income, and rises with debt, late payments, renting and the grade. Age and region do
// nothing. In a `downturn`, income and renting work the other way round.
Cells Loan(size_t number, Dice& dice, bool downturn = false);

const Cells& ReviewColumns();
Cells Review(size_t number, Dice& dice);

}  // namespace scorenet::synthetic
