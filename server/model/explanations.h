#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace scorenet {

struct Contribution {
  // A field's position in the encoder, or a vector's element.
  uint32_t source;
  float value;
  // Where the word is in Explanations::words; empty for a whole field.
  uint32_t word_begin = 0;
  uint32_t word_size = 0;
};

// For each of some rows: baseline + the sum of its contributions = logit, the log-odds of one class.
struct Explanations {
  struct Row {
    uint32_t klass;
    float baseline;
    float logit;
    // Where its contributions end.
    size_t end;
  };

  std::vector<Row> rows;
  std::vector<Contribution> contributions;
  std::string words;

  std::span<const Contribution> Of(size_t row) const {
    return std::span(contributions).first(rows[row].end).subspan(row == 0 ? 0 : rows[row - 1].end);
  }
  std::string_view WordOf(const Contribution& part) const {
    return {words.data() + part.word_begin, part.word_size};
  }

  void Clear() {
    rows.clear();
    contributions.clear();
    words.clear();
  }

  void Append(const Explanations& later) {
    for (const Row& row : later.rows) rows.emplace_back(row).end += contributions.size();
    for (const Contribution& part : later.contributions)
      contributions.emplace_back(part).word_begin += words.size();
    words += later.words;
  }
};

}  // namespace scorenet
