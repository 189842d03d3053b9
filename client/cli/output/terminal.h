#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace scorenet::cli {

// Writes to standard output, and fails if that cannot be done.
void Print(std::string_view text);

// Without the control characters by which a user's text could steer a terminal.
std::string Printable(std::string_view text);

// Whether standard input is a terminal.
bool CanAsk();
bool Confirm(std::string_view question);

// Aligned columns under a header. The first `text_columns` are set to the left, and the rest to the right.
std::string FormatTable(const std::vector<std::vector<std::string>>& rows, size_t text_columns = 1);

// Progress on standard error, with the time left: a bar on a terminal, else a line now and then.
class ProgressBar {
 public:
  ~ProgressBar();
  // Call it about twice a second.
  void Show(const std::string& stage, double fraction, std::string_view amount);

 private:
  size_t shown_ = 0;
  // The stage, and when and how far along it was first seen.
  std::string stage_;
  std::chrono::steady_clock::time_point start_;
  double start_fraction_ = 0;
};

}  // namespace scorenet::cli
