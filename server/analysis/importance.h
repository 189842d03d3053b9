#pragma once

#include <functional>

#include "scorenet/v1/version.pb.h"
#include "server/model/model.h"

// Feature importance: each field's mean absolute contribution to the logit.
namespace scorenet {

// Calls `visit` for each field of the record that the encoder has, with its position there.
void ForEachUsedField(const stored::Encoder& encoder, v1::VersionInfo& info,
                      const std::function<void(size_t, v1::FieldInfo&)>& visit);

// Fills in the importance and effects of the record's fields, from the explanations of a sample of the
// training rows. `bins` are those of all the rows.
void RecordImportance(const Model& model, const EncodedDataset& rows, std::span<const uint8_t> bins,
                      v1::VersionInfo& info);

}  // namespace scorenet
