#include "server/base/limits.h"
#include "server/encoding/bins.h"
#include "server/messages/predictions.h"
#include "server/table/cell.h"

namespace scorenet {
namespace {

constexpr size_t kReasons = 4;
// In log-odds: a change of 5% in the odds.
constexpr float kMinReason = 0.05F;
// A contribution this large is a reason even in an uninformative field: held-out rows can miss rare values.
constexpr float kAlwaysReasonLogOdds = 1;

// At most 200 bytes, and whole characters.
std::string_view Shortened(std::string_view text) {
  size_t end = std::min<size_t>(text.size(), 200);
  while (end < text.size() && (text[end] & 0xc0) == 0x80) --end;
  return text.substr(0, end);
}

float ElementOf(const Table& table, size_t row, uint32_t element) {
  if (table.form == Table::Form::kDense) return table.dense_row(row)[element];
  const auto found = std::ranges::find(table.sparse[row], element, &Entry::index);
  return found == table.sparse[row].end() ? 0 : found->value;
}

class ExplanationWriter {
 public:
  ExplanationWriter(const Model& model, const ReasonCodes& codes, const Table& table, const Scores& scores)
      : model_(model), codes_(codes), table_(table), scores_(scores) {}

  absl::Status AddAll(v1::PredictResponse& response) {
    for (size_t row = 0; row < table_.rows; ++row) {
      Add(row, *response.add_explanations());
      if (bytes_ > limits::kAnswerBytes) return AnswerTooLarge();
    }
    return absl::OkStatus();
  }

 private:
  // One part, or all those of a reason code.
  struct Candidate {
    const ReasonCodes::Code* code;
    Contribution largest;
    float sum;
  };

  void Add(size_t row, v1::Explanation& message) {
    const Explanations& all = scores_.explanations;
    message.set_class_name(model_.classes.names[all.rows[row].klass]);
    message.set_baseline(all.rows[row].baseline);
    message.set_logit(all.rows[row].logit);
    const std::span<const Contribution> parts = all.Of(row);
    message.mutable_contributions()->Reserve(static_cast<int>(parts.size()));
    for (const Contribution& part : parts) {
      v1::Contribution& spelled = *message.add_contributions();
      spelled.set_field(model_.encoder->NameOf(part.source));
      if (part.word_size > 0) spelled.set_word(all.WordOf(part).data(), part.word_size);
      spelled.set_value(part.value);
      bytes_ += spelled.field().size() + part.word_size + 12;
    }
    reasons_.clear();
    for (const Contribution& part : parts) Consider(part);
    std::erase_if(reasons_, [](const Candidate& candidate) { return candidate.sum < kMinReason; });
    std::array<Candidate, kReasons> largest{};
    const auto end =
        std::ranges::partial_sort_copy(reasons_, largest, std::greater(), &Candidate::sum, &Candidate::sum)
            .out;
    for (const Candidate& candidate : std::span(largest.begin(), end))
      WriteReason(row, candidate, *message.add_reasons());
  }

  void Consider(const Contribution& part) {
    if (std::abs(part.value) < kAlwaysReasonLogOdds &&
        std::ranges::binary_search(model_.statistics.uninformative_fields(), part.source))
      return;
    const ReasonCodes::Code* code = codes_.Of(part.source);
    const auto same = code == nullptr ? reasons_.end() : std::ranges::find(reasons_, code, &Candidate::code);
    if (same == reasons_.end()) {
      if (code != nullptr || part.value >= kMinReason) reasons_.push_back({code, part, part.value});
      return;
    }
    same->sum += part.value;
    if (part.value > same->largest.value) same->largest = part;
  }

  void WriteReason(size_t row, const Candidate& candidate, v1::Reason& reason) {
    const Contribution& part = candidate.largest;
    if (candidate.code != nullptr) {
      reason.set_code(candidate.code->code);
      reason.set_wording(candidate.code->wording);
      bytes_ += reason.code().size() + reason.wording().size();
    }
    reason.set_field(model_.encoder->NameOf(part.source));
    reason.set_contribution(candidate.sum);
    if (table_.has_vectors()) return reason.set_value(fmt::format("{}", ElementOf(table_, row, part.source)));
    const Cell cell = scores_.columns[part.source][row];
    std::string storage;
    reason.set_value(std::string(
        Shortened(part.word_size > 0 ? scores_.explanations.WordOf(part) : Spelling(cell, storage))));
    bytes_ += reason.field().size() + reason.value().size() + 16;
    const uint8_t bin =
        part.word_size > 0 ? Bin::kOrdinary : scores_.notes.bins[row * scores_.columns.size() + part.source];
    if (bin == Bin::kMissing) reason.set_kind(v1::Reason::MISSING);
    if (bin == Bin::kSpecial) reason.set_kind(v1::Reason::SPECIAL);
    if (bin == Bin::kUnseen) reason.set_kind(v1::Reason::UNSEEN);
  }

  const Model& model_;
  const ReasonCodes& codes_;
  const Table& table_;
  const Scores& scores_;
  std::vector<Candidate> reasons_;
  size_t bytes_ = 0;
};

}  // namespace

absl::Status AddExplanations(const Model& model, const ReasonCodes& codes, const Table& table,
                             const Scores& scores, v1::PredictResponse& response) {
  return ExplanationWriter(model, codes, table, scores).AddAll(response);
}

}  // namespace scorenet
