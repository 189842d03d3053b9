#include "server/model/explainer.h"

#include <algorithm>

#include "server/encoding/field_inputs.h"
#include "server/model/log_odds.h"

namespace scorenet {
namespace {

void AssignElements(const stored::Terms& terms, uint32_t* owners) {
  for (int i = 0; i < terms.inputs_size(); ++i) owners[terms.inputs(i)] = terms.keys(i);
}

}  // namespace

// One row's inputs and their effects.
struct Explainer::RowEffects {
  std::span<const float> dense;
  const float* dense_slopes;
  std::span<const Entry> sparse;
  const float* sparse_effects;
  std::span<const Entry> wide;
  const float* wide_effects;
  std::span<const float> reference;
  const float* sources;
  TokenRow tokens;
  const float* token_effects = nullptr;
};

Explainer::Explainer(const Model& model, std::optional<uint32_t> klass)
    : model_(model), klass_(klass), owners_(OwnersOf(model.encoder->stored())), reference_(MakeReference()) {
  reference_logits_.SetZero(1, model.ensemble.outputs());
  for (const PartHandle& part : model.ensemble.parts) part->AddReferenceLogits(reference_, reference_logits_);
  ScaleColumns(model.ensemble.calibration.slopes, model.ensemble.calibration.shifts, reference_logits_);
  for (const PartHandle& part : model.ensemble.parts) parts_.push_back(part->MakeAttribution(reference_));
}

Explainer::Owners Explainer::OwnersOf(const stored::Encoder& encoder) {
  std::vector<uint32_t> all(CountInputs(encoder));
  uint32_t* const sparse = all.data() + encoder.dense();
  uint32_t* const wide = sparse + encoder.sparse();
  std::ranges::copy(encoder.vectors().dense_elements(), all.begin());
  AssignElements(encoder.vectors().sparse(), sparse);
  AssignElements(encoder.vectors().wide(), wide);
  for (int i = 0; i < encoder.fields_size(); ++i)
    ForEachInput(encoder, encoder.fields(i), [&](size_t input) { all[input] = i; });
  return {{all.data(), sparse}, {sparse, wide}, {wide, wide + encoder.wide()}};
}

ReferenceRow Explainer::MakeReference() const {
  const stored::Encoder& encoder = model_.encoder->stored();
  std::vector<std::vector<Entry>> by_field(encoder.fields_size());
  for (uint32_t input = 0; input < encoder.sparse() && !by_field.empty(); ++input) {
    const uint32_t field = owners_.sparse[input];
    if (encoder.fields(static_cast<int>(field)).type() == v1::TEXT) continue;
    by_field[field].push_back({input, model_.statistics.means(static_cast<int>(encoder.dense() + input))});
  }
  ReferenceRow reference{.inputs = {.dense = Matrix(1, encoder.dense())}};
  if (encoder.has_vectors())
    std::copy_n(model_.statistics.means().begin(), encoder.dense(), reference.inputs.dense.data());
  for (const std::vector<Entry>& entries : by_field) {
    reference.by_field.Append(entries);
    reference.by_field.EndRow();
  }
  reference.inputs.sparse.Append(reference.by_field.entries());
  reference.inputs.sparse.EndRow();
  reference.inputs.wide.EndRow();
  if (model_.encoder->subwords() != nullptr) model_.encoder->AddTokens({}, 0, reference.inputs.tokens);
  return reference;
}

uint32_t Explainer::ClassOf(std::span<const float> logits) const {
  if (klass_) return *klass_;
  return model_.classes.task() == Task::kBinary ? static_cast<uint32_t>(logits[0] > 0)
                                                : std::ranges::max_element(logits) - logits.begin();
}

void Explainer::Explain(const EncodedRows& inputs, const Matrix& logits, Explanations& explanations,
                        std::span<const FieldCells> columns, size_t first_row) const {
  thread_local Matrix logit_weights;
  thread_local InputEffects effects;
  const size_t first = explanations.rows.size();
  logit_weights.SetZero(logits.rows(), logits.cols());
  for (size_t row = 0; row < logits.rows(); ++row) {
    const uint32_t klass = ClassOf(logits[row]);
    const auto [baseline, logit] =
        ChangeOfLogOdds(model_.classes.task(), klass, reference_logits_[0], logits[row], logit_weights[row]);
    std::ranges::transform(logit_weights[row], model_.ensemble.calibration.slopes, logit_weights.data(row),
                           std::multiplies());
    explanations.rows.push_back({klass, baseline, logit});
  }
  effects.dense_slopes.SetZero(inputs.rows(), inputs.dense.cols());
  effects.reference.SetZero(inputs.rows(), reference_.by_field.rows());
  effects.sources.SetZero(inputs.rows(), model_.encoder->stored().has_vectors() ? inputs.dense.cols()
                                                                                : reference_.by_field.rows());
  effects.sparse.assign(inputs.sparse.entries().size(), 0);
  effects.wide.assign(inputs.wide.entries().size(), 0);
  effects.tokens.assign(inputs.tokens.entries().size(), 0);
  effects.is_by_word = !columns.empty();
  for (const Part::Attribution& part : parts_) part(inputs, logit_weights, effects);

  const auto& fields = model_.encoder->stored().fields();
  if (!std::ranges::contains(fields, v1::TEXT, &stored::Field::type)) columns = {};
  for (size_t row = 0; row < inputs.rows(); ++row) {
    RowEffects own{inputs.dense[row],
                   effects.dense_slopes.data(row),
                   inputs.sparse[row],
                   effects.sparse.data() + (inputs.sparse[row].data() - inputs.sparse.entries().data()),
                   inputs.wide[row],
                   effects.wide.data() + (inputs.wide[row].data() - inputs.wide.entries().data()),
                   effects.reference[row],
                   effects.sources.data(row)};
    if (inputs.tokens.rows() > 0) {
      own.tokens = inputs.tokens[row];
      own.token_effects = &effects.tokens[own.tokens.data() - inputs.tokens.entries().data()];
    }
    fields.empty() ? AddElements(own, explanations.contributions)
                   : AddFields(own, columns, first_row + row, explanations);
    explanations.rows[first + row].end = explanations.contributions.size();
  }
}

void Explainer::AddElements(const RowEffects& row, std::vector<Contribution>& contributions) const {
  const size_t first = contributions.size();
  contributions.resize(first + row.dense.size() + row.sparse.size() + row.wide.size());
  Contribution* const begin = contributions.data() + first;
  Contribution* end = begin;
  const float* reference = reference_.inputs.dense.data();
  for (size_t i = 0; i < row.dense.size(); ++i)
    *end++ = {owners_.dense[i], (row.dense[i] - reference[i]) * row.dense_slopes[i] + row.sources[i]};
  for (size_t i = 0; i < row.sparse.size(); ++i)
    *end++ = {owners_.sparse[row.sparse[i].index], row.sparse_effects[i]};
  // A common element is both a sparse and a wide input. Each list is in the order of the elements.
  Contribution* twin = begin + row.dense.size();
  const Contribution* const twins_end = end;
  for (size_t i = 0; i < row.wide.size(); ++i) {
    const uint32_t element = owners_.wide[row.wide[i].index];
    while (twin != twins_end && twin->source < element) ++twin;
    Contribution& own = twin != twins_end && twin->source == element ? *twin : (*end++ = {element, 0});
    own.value += row.wide_effects[i];
  }
  contributions.resize(end - contributions.data());
}

void Explainer::AddFields(const RowEffects& row, std::span<const FieldCells> columns, size_t table_row,
                          Explanations& explanations) const {
  // The entries come field by field.
  size_t sparse = 0;
  size_t wide = 0;
  size_t dense = 0;
  size_t token = 0;
  for (uint32_t field = 0; field < row.reference.size(); ++field) {
    const float* sparse_effects = row.sparse_effects + sparse;
    const float* wide_effects = row.wide_effects + wide;
    float total = row.sources[field] - row.reference[field];
    for (; sparse < row.sparse.size() && owners_.sparse[row.sparse[sparse].index] == field; ++sparse)
      total += row.sparse_effects[sparse];
    for (; wide < row.wide.size() && owners_.wide[row.wide[wide].index] == field; ++wide)
      total += row.wide_effects[wide];
    for (; dense < row.dense.size() && owners_.dense[dense] == field; ++dense)
      total += row.dense[dense] * row.dense_slopes[dense];
    while (token < row.tokens.size() && row.tokens[token].value == kSpecialToken) ++token;
    const float* token_effects = row.token_effects + token;
    for (; token < row.tokens.size() && row.tokens[token].value == static_cast<float>(field); ++token)
      total += row.token_effects[token];

    std::span<const WordEffect> words;
    if (!columns.empty()) {
      const bool is_wide = model_.encoder->stored().fields(static_cast<int>(field)).wide();
      words = model_.encoder->field(field).AttributeToWords(
          columns[field][table_row], is_wide ? wide_effects : sparse_effects, row.dense_slopes,
          {model_.encoder->subwords().get(), {token_effects, row.token_effects + token}});
    }
    if (words.empty()) explanations.contributions.push_back({field, total});
    for (const auto& [word, effect] : words) {
      explanations.contributions.push_back({field, effect, static_cast<uint32_t>(explanations.words.size()),
                                            static_cast<uint32_t>(word.size())});
      explanations.words += word;
    }
  }
}

}  // namespace scorenet
