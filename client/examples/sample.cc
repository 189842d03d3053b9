// Prints synthetic rows as CSV.

#include <absl/strings/numbers.h>

#include <iostream>

#include "synthetic.h"

namespace {

void PrintRow(const scorenet::synthetic::Cells& cells) {
  std::string line;
  for (const std::string& cell : cells)
    line += (cell.find(',') == std::string::npos ? cell : '"' + cell + '"') + ',';
  line.back() = '\n';
  std::cout << line;
}

}  // namespace

int main(int argc, char** argv) {
  namespace synthetic = scorenet::synthetic;
  const std::string kind = argc > 2 ? argv[1] : "";
  size_t rows = 0;
  uint64_t seed = 1;
  if ((kind != "loans" && kind != "downturn" && kind != "reviews") || !absl::SimpleAtoi(argv[2], &rows) ||
      (argc > 3 && !absl::SimpleAtoi(argv[3], &seed))) {
    std::cerr << "usage: scorenet-sample loans|downturn|reviews ROWS [SEED]\n";
    return 1;
  }
  synthetic::Dice dice(seed);
  PrintRow(kind == "reviews" ? synthetic::ReviewColumns() : synthetic::LoanColumns());
  for (size_t row = 1; row <= rows; ++row)
    PrintRow(kind == "reviews" ? synthetic::Review(row, dice)
                               : synthetic::Loan(row, dice, kind == "downturn"));
  return std::cout.flush() ? 0 : 1;
}
