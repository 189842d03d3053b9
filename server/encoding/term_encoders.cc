// The encoders of fields that hold many terms: text and bags.

#include <bit>

#include "server/encoding/field_encoder.h"
#include "server/encoding/keys.h"
#include "server/encoding/reading.h"
#include "server/text/ngrams.h"
#include "server/text/vocabulary.h"
#include "server/text/word_attribution.h"
#include "server/text/word_vectors.h"

namespace scorenet {
namespace {

// Bins the cell by the log2 of its term count. If most terms are unknown, bins it as unseen and warns.
void SetBinAndWarnIfUnknown(size_t known, size_t all, std::string_view terms, CellOutput& out) {
  if (2 * known >= all) {
    out.bin = Bin::Ordinary(std::bit_width(all));
    return;
  }
  out.bin = Bin::kUnseen;
  out.Warn("{} of its {} {} were not learned in training, so the score is less reliable", all - known, all,
           terms);
}

class TextEncoder : public CellByCellEncoder {
 public:
  TextEncoder(const stored::Field& text, const WordVectors& word_vectors)
      : CellByCellEncoder(text), terms_(text.terms()), word_vectors_(word_vectors) {}

  absl::Status EncodeCell(const Cell& cell, CellOutput& out) const override {
    if (IsMissingOrNull(cell, field().reading())) {
      RETURN_IF_ERROR(EncodeMissing(out));
      out.Warn("the text is empty");
      return absl::OkStatus();
    }
    thread_local Tokenizer tokenizer;
    thread_local TermFinder finder;
    std::string storage;
    const std::vector<Token>& tokens = tokenizer.Split(Spelling(cell, storage));
    if (field().has_first_dense()) word_vectors_.Embed(tokens, out.dense + field().first_dense());
    AddTerms(finder.Distinct(tokens, field().rich()), out);
    return absl::OkStatus();
  }

  std::span<const WordEffect> AttributeToWords(const Cell& cell, const float* entry_effects,
                                               const float* dense_slopes,
                                               const SubwordEffects& subwords) const override {
    if (IsMissingOrNull(cell, field().reading())) return {};
    thread_local WordAttribution shares;
    std::string storage;
    const std::string_view text = Spelling(cell, storage);
    shares.Start(text);
    if (!subwords.effects.empty()) shares.AddSubwords(text, subwords);
    shares.AddTerms(terms_, field().rich(), entry_effects);
    if (field().has_first_dense()) shares.AddVectors(word_vectors_, dense_slopes + field().first_dense());
    return shares.ByWord();
  }

 private:
  void AddTerms(std::span<const uint64_t> keys, CellOutput& out) const {
    SparseRows& rows = field().wide() ? out.rows.wide : out.rows.sparse;
    const size_t first = rows.open_row().size();
    size_t words = 0;
    size_t known = 0;
    terms_.FindAll(keys, [&](size_t i, const Entry* term) {
      const size_t is_word = KindOf(keys[i]) == TermKind::kWord ? 1 : 0;
      words += is_word;
      if (term == nullptr) return;
      known += is_word;
      rows.Add(term->index, term->value);
    });
    ScaleToUnitLength(rows.open_row().subspan(first));
    SetBinAndWarnIfUnknown(known, words, "words", out);
    if (words == 0) out.Warn("the text has no words");
  }

  Vocabulary terms_;
  const WordVectors& word_vectors_;
};

class BagEncoder : public CellByCellEncoder {
 public:
  explicit BagEncoder(const stored::Field& bag) : CellByCellEncoder(bag), keys_(bag.terms()) {}

  absl::Status EncodeCell(const Cell& cell, CellOutput& out) const override {
    if (IsMissing(cell) || IsPythonNull(cell)) return EncodeMissing(out);
    const auto items = ParseBag(cell);
    if (!items)
      return Invalid(R"(expected a bag such as {{"shop": 12.5}} or ["a", "b"], got {})", Quoted(cell));
    const std::vector<KeyedAmount> amounts = KeyedAmounts(*items, MatchingOf(field().reading()));
    size_t known = 0;
    for (const KeyedAmount& item : amounts) {
      const Entry* term = keys_.Find(item.key);
      if (term == nullptr) continue;
      out.rows.sparse.Add(term->index, term->value * SignedLog1p(item.amount));
      ++known;
    }
    SetBinAndWarnIfUnknown(known, amounts.size(), "keys", out);
    return absl::OkStatus();
  }

 private:
  Vocabulary keys_;
};

}  // namespace

std::unique_ptr<FieldEncoder> MakeTextEncoder(const stored::Field& field, const WordVectors& word_vectors) {
  return std::make_unique<TextEncoder>(field, word_vectors);
}

std::unique_ptr<FieldEncoder> MakeBagEncoder(const stored::Field& field) {
  return std::make_unique<BagEncoder>(field);
}

}  // namespace scorenet
