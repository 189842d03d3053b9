#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "server/base/matrix.h"
#include "server/subwords/piece_index.h"

namespace scorenet {

// A row as a transformer reads it: [CLS], and then each text field's subwords and a [SEP]. An entry's index
// is the token's id. Its value is the position of its field, or kSpecialToken.
using TokenRow = std::span<const Entry>;
constexpr float kSpecialToken = -1;

inline std::vector<TokenRow> RowsOf(const SparseRows& tokens) {
  std::vector<TokenRow> rows(tokens.rows());
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = tokens[i];
  return rows;
}

inline std::vector<TokenRow> RowsOf(const SparseRows& tokens, std::span<const uint32_t> chosen) {
  std::vector<TokenRow> rows(chosen.size());
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = tokens[chosen[i]];
  return rows;
}

// One text field's subwords, before they are cut.
struct FieldSubwords {
  uint32_t field = 0;
  std::vector<uint32_t> ids;
};

// A text of `all` subwords is cut to `kept`, half from each end. Gives the original position of the i-th kept
// one.
inline size_t KeptPosition(size_t i, size_t kept, size_t all) { return 2 * i < kept ? i : all - kept + i; }

// Calls `visit` with each run of text between ASCII white space. No subword or word spans two of them.
template <typename Visit>
void ForEachChunk(std::string_view text, const Visit& visit) {
  constexpr std::string_view kSpaces = " \t\n\r";
  for (size_t begin = 0, end = 0; (begin = text.find_first_not_of(kSpaces, end)) != std::string_view::npos;) {
    end = text.find_first_of(kSpaces, begin);
    visit(text.substr(begin, end - begin));
  }
}

// Splits text into the ids of a pre-trained vocabulary, by WordPiece or by SentencePiece's unigram model.
// Text that spells a special token, such as [SEP], stays text. Immutable and thread-safe.
class Subwords {
 public:
  // `stored` must be consistent, and outlive this.
  explicit Subwords(const stored::Subwords& stored);

  size_t size() const { return stored_.pieces_size(); }
  // The most text fields that a row has room for.
  size_t max_fields() const { return stored_.max_tokens() / 4; }

  // Appends the text's ids.
  void Split(std::string_view text, std::vector<uint32_t>& ids) const;

  // Adds a TokenRow. If the fields do not fit, the longest are cut to the same length.
  void AddRow(std::span<const FieldSubwords> fields, SparseRows& tokens) const;

  // The bytes of text that a subword stands for, about.
  size_t LengthOf(uint32_t id) const;
  // False for a subword that continues a word, such as "##ing".
  bool StartsWord(uint32_t id) const;

 private:
  void SplitLongestFirst(std::string_view word, std::vector<uint32_t>& ids) const;
  void SplitLikeliest(std::string_view word, std::vector<uint32_t>& ids) const;

  const stored::Subwords& stored_;
  PieceIndex index_;
  double unknown_score_ = 0;
};

// Whether its ids and sizes are in bounds. An imported model is untrusted.
bool IsConsistent(const stored::Subwords& subwords);

}  // namespace scorenet
