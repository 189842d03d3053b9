#include <algorithm>
#include <cmath>
#include <vector>

#include "server/encoding/encoder.h"
#include "server/encoding/field_inputs.h"
#include "server/kernels/elementwise.h"

namespace scorenet {
namespace {

bool IsFinite(const google::protobuf::RepeatedField<float>& values) {
  return AllFinite({values.data(), static_cast<size_t>(values.size())});
}

template <typename List>
bool Ascends(const List& list) {
  return std::adjacent_find(list.begin(), list.end(), [](auto a, auto b) { return !(a < b); }) == list.end();
}

bool Fits(const stored::Terms& terms, uint32_t inputs) {
  return terms.inputs_size() == terms.keys_size() && terms.names_size() <= terms.keys_size() &&
         (terms.values().empty() || terms.values_size() == terms.keys_size()) && IsFinite(terms.values()) &&
         std::all_of(terms.inputs().begin(), terms.inputs().end(),
                     [inputs](uint32_t input) { return input < inputs; });
}

bool IsScale(const google::protobuf::RepeatedField<double>& knots, const stored::Group& group) {
  return !knots.empty() && group.size() == static_cast<uint32_t>(knots.size()) && Ascends(knots) &&
         std::isfinite(knots[0]) && std::isfinite(*knots.rbegin());
}

bool HasValidScale(const stored::Field& field) {
  return !field.groups().empty() && IsScale(field.knots(), field.groups(0)) &&
         (!field.has_time_group() || IsScale(field.time_knots(), field.time_group()));
}

bool IsKnown(const stored::Reading& reading) {
  return stored::Reading::Matching_IsValid(reading.matching()) && reading.first_year() <= 9999 &&
         v1::CellFormat::DateOrder_IsValid(reading.date_order()) && reading.kept_marks_size() <= 100;
}

bool GroupsFitSideBySide(const stored::Encoder& encoder) {
  std::vector<std::pair<uint64_t, uint64_t>> groups;
  for (const stored::Field& field : encoder.fields())
    ForEachGroup(field,
                 [&](const stored::Group& group) { groups.emplace_back(group.begin(), group.size()); });
  std::ranges::sort(groups);
  uint64_t end = 0;
  for (const auto& [begin, size] : groups) {
    if (begin < end || size == 0) return false;
    end = begin + size;
  }
  return end <= encoder.sparse();
}

bool HasPartsOfItsType(const stored::Field& field) {
  switch (field.type()) {
    case v1::NUMBER:
    case v1::TIME: return HasValidScale(field);
    case v1::DATE:
      return HasValidScale(field) &&
             (field.groups_size() == 1 ||
              (field.groups_size() == 3 && field.groups(1).size() == 12 && field.groups(2).size() == 7));
    case v1::BOOLEAN: return field.terms().keys_size() == 2;
    default: return field.type() == v1::CATEGORY || field.type() == v1::TEXT || field.type() == v1::BAG;
  }
}

bool Fits(const stored::Field& field, const stored::Encoder& encoder) {
  const bool is_text = field.type() == v1::TEXT;
  return IsKnown(field.reading()) && HasPartsOfItsType(field) &&
         (is_text || (!field.wide() && !field.has_first_dense())) &&
         Fits(field.terms(), field.wide() ? encoder.wide() : encoder.sparse()) &&
         (!field.has_missing_input() || field.missing_input() < encoder.sparse()) &&
         (!field.has_rare_input() || field.rare_input() < encoder.sparse()) &&
         (!field.has_first_dense() ||
          uint64_t{field.first_dense()} + encoder.word_vectors().length() <= encoder.dense());
}

bool Fits(const stored::Vectors& vectors, const stored::Encoder& encoder) {
  const auto& elements = vectors.dense_elements();
  for (const auto* list : {&vectors.shifts(), &vectors.scales(), &vectors.lows(), &vectors.highs()}) {
    if (list->size() != elements.size() || !IsFinite(*list)) return false;
  }
  return static_cast<uint32_t>(elements.size()) == encoder.dense() && Ascends(elements) &&
         (elements.empty() ||
          *elements.rbegin() < (vectors.width() != 0 ? vectors.width() : vectors.extent())) &&
         Fits(vectors.sparse(), encoder.sparse()) && Fits(vectors.wide(), encoder.wide());
}

bool SharesNoInput(const stored::Encoder& encoder) {
  std::vector<int> owners(CountInputs(encoder), -1);
  bool is_shared = false;
  for (int i = 0; i < encoder.fields_size(); ++i) {
    ForEachInput(encoder, encoder.fields(i), [&](size_t input) {
      is_shared = is_shared || (owners[input] >= 0 && owners[input] != i);
      owners[input] = i;
    });
  }
  return !is_shared;
}

}  // namespace

bool IsConsistent(const stored::Encoder& encoder) {
  const stored::WordVectors& words = encoder.word_vectors();
  if (static_cast<uint64_t>(words.keys_size()) * words.length() !=
          static_cast<uint64_t>(words.values_size()) ||
      !IsFinite(words.values()))
    return false;
  if (encoder.has_vectors()) return encoder.fields().empty() && Fits(encoder.vectors(), encoder);
  return !encoder.fields().empty() && GroupsFitSideBySide(encoder) &&
         std::all_of(encoder.fields().begin(), encoder.fields().end(),
                     [&](const stored::Field& field) { return Fits(field, encoder); }) &&
         SharesNoInput(encoder);
}

}  // namespace scorenet
