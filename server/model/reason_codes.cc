#include "server/model/reason_codes.h"

#include <absl/container/flat_hash_set.h>

#include "server/table/field_names.h"
#include "server/table/unicode.h"

namespace scorenet {

ReasonCodes::ReasonCodes(const Model& model, const v1::Settings& settings) {
  if (settings.reasons().empty()) return;
  absl::flat_hash_map<std::string, size_t> by_code;
  absl::flat_hash_map<std::string, size_t> by_field;
  for (const v1::ReasonCode& reason : settings.reasons()) {
    const size_t position = by_code.try_emplace(reason.code(), codes_.size()).first->second;
    if (position == codes_.size()) codes_.push_back({reason.code()});
    if (!reason.wording().empty()) codes_[position].wording = reason.wording();
    by_field[LooseKey(Fold(reason.field()))] = position;
  }
  const stored::Encoder& encoder = model.encoder->stored();
  for (int source = 0; source < encoder.fields_size() + encoder.vectors().names_size(); ++source) {
    const auto found = by_field.find(LooseKey(Fold(model.encoder->NameOf(source))));
    if (found != by_field.end()) by_source_[source] = found->second;
  }
}

absl::Status CheckReasonCodes(const v1::Settings& settings) {
  absl::flat_hash_set<std::string> fields;
  absl::flat_hash_map<std::string, std::string> wordings;
  for (const v1::ReasonCode& reason : settings.reasons()) {
    if (reason.field().empty() || reason.code().empty())
      return Invalid("each of `settings.reasons` needs a field and a code");
    if (!fields.insert(LooseKey(Fold(reason.field()))).second)
      return Invalid("field {} is given a reason twice", Quoted(reason.field()));
    std::string& wording = wordings[reason.code()];
    if (wording.empty()) wording = reason.wording();
    if (!reason.wording().empty() && reason.wording() != wording)
      return Invalid("the reason {} has two wordings", Quoted(reason.code()));
  }
  for (const v1::ReasonCode& reason : settings.reasons()) {
    if (wordings[reason.code()].empty())
      return Invalid("the reason {} has no wording", Quoted(reason.code()));
  }
  return absl::OkStatus();
}

}  // namespace scorenet
