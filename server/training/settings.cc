#include "server/training/settings.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "server/base/limits.h"
#include "server/labels/classes.h"
#include "server/model/reason_codes.h"
#include "server/parsing/level.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

// Checks values against their ranges, and keeps the first failure.
class Ranges {
 public:
  void Check(bool is_set, std::string_view name, double value, double low, double high) {
    if (is_set && status_.ok() && !(value >= low && value <= high))
      status_ = Invalid("{} must be from {} to {}, not {}", name, low, high, value);
  }
  const absl::Status& status() const { return status_; }

 private:
  absl::Status status_;
};

void Remove(const google::protobuf::RepeatedPtrField<std::string>& unwanted,
            google::protobuf::RepeatedPtrField<std::string>& names) {
  absl::flat_hash_set<std::string> keys;
  for (const std::string& name : unwanted) keys.insert(Fold(name));
  names.erase(std::remove_if(names.begin(), names.end(),
                             [&](const std::string& name) { return keys.contains(Fold(name)); }),
              names.end());
}

// Whether the setting is merged per field and not replaced, so that no constraint is dropped silently.
bool IsMergedPerField(const google::protobuf::FieldDescriptor& setting) {
  const int number = setting.number();
  return number >= v1::Settings::kIgnoreFieldNumber && number <= v1::Settings::kDecreasingFieldNumber;
}

template <typename Value>
void Remove(const google::protobuf::Map<std::string, Value>& unwanted,
            google::protobuf::Map<std::string, Value>& by_name) {
  absl::flat_hash_set<std::string> keys;
  for (const auto& [name, value] : unwanted) keys.insert(Fold(name));
  for (auto entry = by_name.begin(); entry != by_name.end();)
    entry = keys.contains(Fold(entry->first)) ? by_name.erase(entry) : std::next(entry);
}

absl::Status CheckPositiveClassChange(const v1::Settings& given, const v1::Settings& inherited,
                                      const std::string& old_positive) {
  if (!given.has_positive() || old_positive.empty() || LevelKey(old_positive) == LevelKey(given.positive()))
    return absl::OkStatus();
  std::vector<std::string_view> reversed;
  if (!inherited.increasing().empty()) reversed.emplace_back("increasing");
  if (!inherited.decreasing().empty()) reversed.emplace_back("decreasing");
  if (inherited.has_threshold()) reversed.emplace_back("threshold");
  if (inherited.has_target_recall()) reversed.emplace_back("target_recall");
  if (inherited.has_scorecard()) reversed.emplace_back("scorecard");
  if (reversed.empty()) return absl::OkStatus();
  return Invalid(
      "the positive class was {}, and another would reverse what inherited settings mean; drop them with "
      "`reset` {}",
      Quoted(old_positive), fmt::join(reversed, ","));
}

absl::Status CheckConstraintsApply(const v1::Settings& given, const v1::Settings& merged) {
  absl::flat_hash_set<std::string> ignored;
  for (const std::string& name : merged.ignore()) ignored.insert(Fold(name));
  for (const auto* names : {&given.increasing(), &given.decreasing()}) {
    for (const std::string& name : *names) {
      if (ignored.contains(Fold(name)))
        return Invalid(
            "field {} is both constrained and ignored; if the latter is inherited, see `reset` ignore",
            Quoted(name));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckSettings(const v1::Settings& settings) {
  if (settings.ByteSizeLong() > limits::kMegabyte) return Exhausted("the settings may take at most 1 MB");
  if (!v1::Activation_IsValid(settings.activation()) || !v1::Loss_IsValid(settings.loss()) ||
      !v1::Optimizer_IsValid(settings.optimizer())) {
    return Invalid("the activation, loss or optimizer is not one that this server knows");
  }
  if (settings.has_learning_rate() && settings.learning_rate() > 100) {
    return Invalid(
        "training would diverge at a learning rate of {}; try 0.01, or leave the learning rate out",
        settings.learning_rate());
  }
  Ranges ranges;
  ranges.Check(true, "the number of hidden layers", settings.hidden().units_size(), 0, limits::kLayers);
  for (const uint32_t units : settings.hidden().units()) {
    if (units > limits::kUnits)
      return Exhausted("the network is too large: a layer may have {} units, not {}", limits::kUnits, units);
    ranges.Check(true, "a layer's units", units, 1, limits::kUnits);
  }
  ranges.Check(settings.has_learning_rate(), "learning_rate", settings.learning_rate(), 1e-9, 100);
  ranges.Check(true, "l2", settings.l2(), 0, 1000);
  ranges.Check(true, "dropout", settings.dropout(), 0, 0.99);
  ranges.Check(settings.has_epochs(), "epochs", settings.epochs(), 1, limits::kEpochs);
  ranges.Check(settings.has_batch_size(), "batch_size", settings.batch_size(), 1, limits::kBatchRows);
  ranges.Check(settings.has_members(), "members", settings.members(), 1, limits::kMembers);
  ranges.Check(true, "threshold", settings.threshold(), 0, 1);
  ranges.Check(settings.has_target_recall(), "target_recall", settings.target_recall(), 0.001, 1);
  ranges.Check(true, "the number of classes", std::max(settings.classes_size(), settings.label_fields_size()),
               0, limits::kClasses);
  for (const auto& [name, weight] : settings.class_weights())
    ranges.Check(true, "a class weight", weight, 1e-6, 1e6);
  ranges.Check(true, "base_score", settings.scorecard().base_score(), -1e9, 1e9);
  ranges.Check(settings.has_scorecard(), "base_odds", settings.scorecard().base_odds(), 1e-9, 1e9);
  ranges.Check(settings.has_scorecard(), "points_to_double", settings.scorecard().points_to_double(), 1e-9,
               1e9);
  RETURN_IF_ERROR(ranges.status());
  RETURN_IF_ERROR(CheckReasonCodes(settings));
  if (settings.encoder().size() > limits::kFieldNameBytes) return Invalid("the encoder's name is too long");
  if (!settings.label().empty() && !settings.label_fields().empty())
    return Invalid("give label or label_fields, not both");
  if (settings.loss() == v1::HINGE && settings.has_calibrate() && !settings.calibrate()) {
    return Invalid("hinge loss gives probabilities only through calibration, so that cannot be turned off");
  }
  return absl::OkStatus();
}

v1::Settings WithLabels(v1::Settings settings, const std::string& field, const LabelMap& renames) {
  if (!field.empty()) {
    settings.set_label(field);
    settings.clear_label_fields();
  }
  LabelIndex index;
  std::vector<std::string> targets;
  for (const auto& [from, to] : settings.label_map()) {
    if (index.Add(from)) targets.push_back(to);
  }
  for (const auto& [from, to] : renames) {
    const std::optional<uint32_t> onward = index.Find({.text = to});
    (*settings.mutable_label_map())[from] = onward ? targets[*onward] : to;
  }
  return settings;
}

absl::StatusOr<v1::Settings> Inherit(const v1::Settings& given, v1::Settings inherited,
                                     std::span<const std::string> reset) {
  const google::protobuf::Reflection& reflection = *v1::Settings::GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> replaced;
  reflection.ListFields(given, &replaced);
  std::erase_if(replaced, [](const auto* setting) { return IsMergedPerField(*setting); });
  const std::string old_positive = inherited.positive();
  for (const std::string& name : reset) {
    if (name == "all") inherited.Clear();
    if (name == "all" || name == "word_vectors") continue;
    replaced.push_back(v1::Settings::descriptor()->FindFieldByName(name));
    if (replaced.back() == nullptr)
      return Invalid("{} is not a setting, so it cannot be reset", Quoted(name));
  }
  for (const auto* field : replaced) reflection.ClearField(&inherited, field);
  if (given.has_encoder() || !inherited.has_encoder()) inherited.clear_frozen();
  if (given.has_label()) inherited.clear_label_fields();
  if (!given.label_fields().empty()) inherited.clear_label();
  Remove(given.ignore(), *inherited.mutable_ignore());
  Remove(given.types(), *inherited.mutable_types());
  Remove(given.orders(), *inherited.mutable_orders());
  Remove(given.special_values(), *inherited.mutable_special_values());
  for (auto* constrained : {inherited.mutable_increasing(), inherited.mutable_decreasing()}) {
    Remove(given.increasing(), *constrained);
    Remove(given.decreasing(), *constrained);
  }
  RETURN_IF_ERROR(CheckPositiveClassChange(given, inherited, old_positive));
  inherited.MergeFrom(given);
  RETURN_IF_ERROR(CheckConstraintsApply(given, inherited));
  return inherited;
}

}  // namespace scorenet
