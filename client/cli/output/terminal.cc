#include "output/terminal.h"

#include <absl/strings/match.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <utility>

#include "failure.h"
#include "output/flag_names.h"

namespace scorenet::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

size_t Characters(const std::string& text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

bool IsTerminal() { return isatty(STDERR_FILENO) != 0; }

// Writes control characters, and those that change the direction of text, as JSON would: \u001b.
std::string Escaped(std::string_view text, bool keeps_lines) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  std::string escaped;
  for (size_t at = 0; at < text.size();) {
    const size_t start = at;
    UChar32 character = 0;
    U8_NEXT(bytes, at, text.size(), character);
    if (character == '\n' || character == '\t') {
      escaped += keeps_lines ? static_cast<char>(character) : ' ';
    } else if (character < 0 || u_charType(character) == U_CONTROL_CHAR ||
               u_hasBinaryProperty(character, UCHAR_BIDI_CONTROL) != 0) {
      escaped += fmt::format("\\u{:04x}", character < 0 ? 0xfffd : character);
    } else {
      escaped += text.substr(start, at - start);
    }
  }
  return escaped;
}

}  // namespace

void Note(std::string_view message) {
  fmt::print(stderr, "{}scorenet: {}\n", IsTerminal() ? kClearLine : "", Printable(WithFlagNames(message)));
}

void Print(std::string_view text) {
  static const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  std::string escaped;
  if (is_terminal) text = escaped = Escaped(text, /*keeps_lines=*/true);
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw Failure("cannot write to standard output");
}

std::string Printable(std::string_view text) { return Escaped(text, /*keeps_lines=*/false); }

bool CanAsk() { return isatty(STDIN_FILENO) != 0; }

bool Confirm(std::string_view question) {
  fmt::print(stderr, "{} [y/N] ", Printable(question));
  std::string answer;
  std::getline(std::cin, answer);
  return absl::EqualsIgnoreCase(answer, "y") || absl::EqualsIgnoreCase(answer, "yes");
}

std::string FormatTable(const std::vector<std::vector<std::string>>& rows, size_t text_columns) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Characters(row[i]));
  }
  std::string table;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - Characters(row[i]), ' ');
      table += "  " + (i < text_columns ? Printable(row[i]) + padding : padding + Printable(row[i]));
    }
    table.erase(table.find_last_not_of(' ') + 1);
    table += '\n';
  }
  return table;
}

ProgressBar::~ProgressBar() {
  if (shown_ > 0 && IsTerminal()) static_cast<void>(std::fputs(kClearLine.data(), stderr));
}

void ProgressBar::Show(const std::string& stage, double fraction, std::string_view amount) {
  constexpr size_t kWidth = 30;
  constexpr size_t kReportsPerLine = 20;
  fraction = std::clamp(fraction, 0.0, 1.0);
  const auto now = std::chrono::steady_clock::now();
  if (std::exchange(stage_, stage) != stage || fraction < start_fraction_) {
    start_ = now;
    start_fraction_ = fraction;
  }
  std::string line = fmt::format("{:<11} [{:<{}}] {}", Printable(stage),
                                 std::string(static_cast<size_t>(fraction * kWidth), '#'), kWidth, amount);
  if (const double seconds = std::chrono::duration<double>(now - start_).count();
      seconds > 2 && fraction > start_fraction_) {
    const double left = seconds * (1 - fraction) / (fraction - start_fraction_);
    line += left < 90 ? fmt::format(", {:.0f} s left", left) : fmt::format(", {:.0f} min left", left / 60);
  }
  ++shown_;
  if (IsTerminal()) {
    fmt::print(stderr, "{}{}", kClearLine, line);
  } else if (shown_ % kReportsPerLine == 0) {
    fmt::print(stderr, "{}\n", line);
  }
}

}  // namespace scorenet::cli
