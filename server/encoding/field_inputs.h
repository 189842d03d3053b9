#pragma once

#include <cstdint>

#include "scorenet/stored/model.pb.h"

// Which of the encoder's inputs belong to which field.
namespace scorenet {

// The total number of inputs. A global index counts the dense ones first, then the sparse, then the wide.
inline size_t CountInputs(const stored::Encoder& encoder) {
  return size_t{encoder.dense()} + encoder.sparse() + encoder.wide();
}

// Whether the field's first group is a piecewise-linear encoding over its knots.
inline bool IsPiecewiseLinear(const stored::Field& field) {
  return field.type() == v1::NUMBER || field.type() == v1::DATE || field.type() == v1::TIME;
}

template <typename Visit>
void ForEachGroup(const stored::Field& field, const Visit& visit) {
  for (const stored::Group& group : field.groups()) visit(group);
  if (field.has_time_group()) visit(field.time_group());
}

// Calls `visit` with the global index of each of the field's inputs, some more than once.
template <typename Visit>
void ForEachInput(const stored::Encoder& encoder, const stored::Field& field, const Visit& visit) {
  const size_t sparse = encoder.dense();
  ForEachGroup(field, [&](const stored::Group& group) {
    for (size_t i = 0; i < group.size(); ++i) visit(sparse + group.begin() + i);
  });
  for (const uint32_t input : field.terms().inputs())
    visit(sparse + (field.wide() ? encoder.sparse() : 0) + input);
  if (field.has_missing_input()) visit(sparse + field.missing_input());
  if (field.has_rare_input()) visit(sparse + field.rare_input());
  for (size_t i = 0; field.has_first_dense() && i < encoder.word_vectors().length(); ++i)
    visit(field.first_dense() + i);
}

}  // namespace scorenet
