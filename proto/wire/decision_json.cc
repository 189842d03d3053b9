#include "wire/decision_json.h"

#include <absl/time/time.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "wire/json.h"
#include "wire/prediction_json.h"

namespace scorenet {
namespace {

using OrderedJson = nlohmann::ordered_json;

std::string Dump(const OrderedJson& json) {
  return json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

OrderedJson CellJson(const v1::Cell& cell) {
  if (cell.has_text()) return cell.text();
  if (cell.has_integer()) return cell.integer();
  if (cell.has_time()) return TimeText(cell.time());
  if (cell.has_number()) {
    const bool is_whole = std::abs(cell.number()) < 0x1p53 && cell.number() == std::trunc(cell.number());
    return is_whole ? OrderedJson(static_cast<int64_t>(cell.number())) : OrderedJson(cell.number());
  }
  OrderedJson json = cell.has_list()     ? OrderedJson::array()
                     : cell.has_object() ? OrderedJson::object()
                                         : OrderedJson();
  for (const v1::Cell& item : cell.list().items()) json.push_back(CellJson(item));
  // Appended without a search, which would take quadratic time.
  for (const auto& [name, member] : cell.object().members())
    json.get_ref<OrderedJson::object_t&>().emplace_back(name, CellJson(member));
  return json;
}

v1::PredictResponse AsResponse(const v1::Decision& decision, const v1::Verdict& verdict) {
  v1::PredictResponse response;
  response.set_version(verdict.version());
  *response.mutable_classes() = decision.classes();
  *response.mutable_probabilities() = verdict.probabilities();
  auto* labels =
      decision.multi_label() ? response.add_label_sets()->mutable_labels() : response.mutable_labels();
  for (const uint32_t position : verdict.labels())
    *labels->Add() = decision.classes(static_cast<int>(position));
  if (verdict.has_points()) response.add_points(verdict.points());
  return response;
}

}  // namespace

std::string TimeText(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ",
                          absl::FromUnixSeconds(time.seconds()) + absl::Nanoseconds(time.nanos()),
                          absl::UTCTimeZone());
}

std::string RowJson(const v1::Rows& row) {
  if (!row.sparse().empty()) return ToJson(row.sparse(0));
  if (!row.matrix().empty()) {
    std::string list;
    for (const float value : row.matrix()) AppendNumber(value, list += list.empty() ? '[' : ',');
    return list + ']';
  }
  OrderedJson::object_t record;
  for (const v1::Column& column : row.columns()) {
    if (column.absent_rows().empty()) record.emplace_back(column.name(), CellJson(column.cells(0)));
  }
  return Dump(record);
}

void AppendDecisionLine(const v1::Decision& decision, std::string& out) {
  AppendJson(decision.id(), out += R"({"id": )");
  AppendJson(TimeText(decision.time()), out += R"(, "time": )");
  v1::PredictResponse response = AsResponse(decision, decision.verdict());
  for (const std::string& warning : decision.warnings()) response.add_warnings()->set_message(warning);
  *response.add_explanations() = decision.explanation();
  PredictionJson(response).AppendMembers(0, out += ", ");
  out.append(R"(, "row": )").append(RowJson(decision.row()));
  std::string formats;
  for (const v1::Column& column : decision.row().columns()) {
    if (!column.has_format()) continue;
    AppendJson(column.name(), formats += formats.empty() ? R"(, "formats": {)" : ", ");
    formats.append(": ").append(ToJson(column.format()));
  }
  if (!formats.empty()) out.append(formats).append("}");
  if (decision.has_shadow()) {
    PredictionJson(AsResponse(decision, decision.shadow())).AppendMembers(0, out += R"(, "shadow": {)");
    out += '}';
  }
  const OrderedJson outcome =
      std::vector(decision.outcome().labels().begin(), decision.outcome().labels().end());
  out.append(R"(, "outcome": )")
      .append(Dump(decision.multi_label() && decision.has_outcome() ? outcome
                   : outcome.empty()                                ? OrderedJson()
                                                                    : outcome[0]));
  out += "}\n";
}

}  // namespace scorenet
