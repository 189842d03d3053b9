#include "settings_flags.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "failure.h"

namespace scorenet::cli {
namespace {

using Text = const std::string&;
using Settings = v1::Settings;

template <typename Number>
Number Parse(Text text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size())
    throw Failure("expected a {}, got \"{}\"", std::is_integral_v<Number> ? "whole number" : "number", text);
  return number;
}

// The names of the enum's values, in lower case and with hyphens, are the choices.
template <typename Enum>
Enum Choose(Text text) {
  const google::protobuf::EnumDescriptor& values = *google::protobuf::GetEnumDescriptor<Enum>();
  std::string choices;
  for (int i = 0; i < values.value_count(); ++i) {
    std::string name = absl::AsciiStrToLower(values.value(i)->name());
    std::ranges::replace(name, '_', '-');
    if (name == absl::AsciiStrToLower(text)) return static_cast<Enum>(values.value(i)->number());
    choices += (i == 0 ? "" : ", ") + name;
  }
  throw Failure("expected one of {}, got \"{}\"", choices, text);
}

// At the last "=", for values that cannot have one, so that a name such as <=50K can.
std::pair<std::string, std::string> Assignment(Text text, bool at_last) {
  const size_t at = at_last ? text.rfind('=') : text.find('=');
  if (at == std::string::npos) throw Failure("expected NAME=VALUE, got \"{}\"", text);
  return {text.substr(0, at), text.substr(at + 1)};
}

void AddAll(Text list, google::protobuf::RepeatedPtrField<std::string>* items) {
  for (std::string& item : SplitList(list)) items->Add(std::move(item));
}

void AddValues(Text text, google::protobuf::Map<std::string, v1::Values>* lists) {
  const auto [field, list] = Assignment(text, false);
  AddAll(list, (*lists)[field].mutable_values());
}

// In A=x,B=y each name has its own value, and in A,B=x they share the one that follows.
template <typename Assign>
void ForEachAssignment(Text text, const Assign& assign) {
  std::vector<std::string> items = SplitList(text);
  std::string value = Assignment(items.empty() ? text : items.back(), true).second;
  for (auto item = items.rbegin(); item != items.rend(); ++item) {
    if (item->find('=') != std::string::npos) std::tie(*item, value) = Assignment(*item, true);
    assign(*item, value);
  }
}

void SetHidden(Text text, Settings& settings) {
  v1::Layers& layers = *settings.mutable_hidden();
  layers.Clear();
  if (text == "none") return;
  for (Text units : SplitList(text)) layers.add_units(Parse<uint32_t>(units));
}

void SetScorecard(Text text, Settings& settings) {
  const std::vector<std::string> parts = SplitList(text);
  if (parts.size() != 3) throw Failure("expected SCORE,ODDS,PDO such as 600,50,20, got \"{}\"", text);
  settings.mutable_scorecard()->set_base_score(Parse<double>(parts[0]));
  settings.mutable_scorecard()->set_base_odds(
      Parse<double>(parts[1].ends_with(":1") ? parts[1].substr(0, parts[1].size() - 2) : parts[1]));
  settings.mutable_scorecard()->set_points_to_double(Parse<double>(parts[2]));
}

}  // namespace

std::vector<std::string> SplitList(const std::string& list) {
  std::vector<std::string> items = absl::StrSplit(list, ',', absl::SkipWhitespace());
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  return items;
}

const std::vector<SettingsFlag>& SettingsFlags() {
  // clang-format off
  static const std::vector<SettingsFlag> flags = {
      {"--label", "COLUMN", "Labels", "The column that holds the class",
       [](Text v, Settings& s) { s.set_label(v); }},
      {"--labels", "A,B", "Labels", "Yes/no columns, each a class of a multi-label model",
       [](Text v, Settings& s) { AddAll(v, s.mutable_label_fields()); }},
      {"--label-separator", "S", "Labels", "Splits a label into several classes",
       [](Text v, Settings& s) { s.set_label_separator(v); }},
      {"--label-map", "1,2=bad,3=", "Labels", "Renames labels; one renamed to nothing is left out",
       [](Text v, Settings& s) { ForEachAssignment(v, [&](Text from, Text to) { (*s.mutable_label_map())[from] = to; }); }},
      {"--positive", "CLASS", "Labels", "The class of interest",
       [](Text v, Settings& s) { s.set_positive(v); }},
      {"--classes", "A,B", "Labels", "The classes in order, with any that a later update may bring",
       [](Text v, Settings& s) { AddAll(v, s.mutable_classes()); }},
      {"--weight", "COLUMN", "Labels", "The column that holds each row's weight",
       [](Text v, Settings& s) { s.set_weight_field(v); }},
      {"--class-weight", "CLASS=W", "Labels", "Extra weight for a class",
       [](Text v, Settings& s) { ForEachAssignment(v, [&](Text name, Text w) { (*s.mutable_class_weights())[name] = Parse<double>(w); }); }},

      {"--ignore", "A,B", "Fields", "Columns to leave out",
       [](Text v, Settings& s) { AddAll(v, s.mutable_ignore()); }},
      {"--group", "COLUMN", "Fields", "An id, such as a customer's, whose rows are held out together; \"\" for none",
       [](Text v, Settings& s) { s.set_group(v); }},
      {"--type", "A,B=TYPE", "Fields", "number, category, boolean, date, time, text or bag",
       [](Text v, Settings& s) { ForEachAssignment(v, [&](Text name, Text t) { (*s.mutable_types())[name] = Choose<v1::FieldType>(t); }); }},
      {"--order", "A=LOW,HIGH", "Fields", "A category's levels from low to high",
       [](Text v, Settings& s) { AddValues(v, s.mutable_orders()); }},
      {"--special", "A=-999,X", "Fields", "Codes in a number column, or marks such as NA in a category, that are values of their own",
       [](Text v, Settings& s) { AddValues(v, s.mutable_special_values()); }},
      {"--increasing", "A,B", "Fields", "Fields along which the positive class may only get likelier",
       [](Text v, Settings& s) { AddAll(v, s.mutable_increasing()); }},
      {"--decreasing", "A,B", "Fields", "Fields along which it may only get less likely",
       [](Text v, Settings& s) { AddAll(v, s.mutable_decreasing()); }},

      {"--hidden", "64,32|none", "Network", "The hidden layers", SetHidden},
      {"--activation", "NAME", "Network", "relu, sigmoid or tanh",
       [](Text v, Settings& s) { s.set_activation(Choose<v1::Activation>(v)); }},
      {"--loss", "NAME", "Network", "cross-entropy or hinge",
       [](Text v, Settings& s) { s.set_loss(Choose<v1::Loss>(v)); }},
      {"--optimizer", "NAME", "Network", "adamw or sgd",
       [](Text v, Settings& s) { s.set_optimizer(Choose<v1::Optimizer>(v)); }},
      {"--learning-rate", "X", "Network", "The step size",
       [](Text v, Settings& s) { s.set_learning_rate(Parse<double>(v)); }},
      {"--l2", "X", "Network", "The L2 penalty, or AdamW's weight decay",
       [](Text v, Settings& s) { s.set_l2(Parse<double>(v)); }},
      {"--dropout", "X", "Network", "The share of the first hidden layer that is dropped",
       [](Text v, Settings& s) { s.set_dropout(Parse<double>(v)); }},
      {"--epochs", "N", "Network", "The most passes over the rows",
       [](Text v, Settings& s) { s.set_epochs(Parse<uint32_t>(v)); }},
      {"--batch-size", "N", "Network", "Rows in a step",
       [](Text v, Settings& s) { s.set_batch_size(Parse<uint32_t>(v)); }},
      {"--patience", "N", "Network", "Epochs without a gain before stopping; 0 never stops early",
       [](Text v, Settings& s) { s.set_patience(Parse<uint32_t>(v)); }},
      {"--members", "N", "Network", "How many networks to average",
       [](Text v, Settings& s) { s.set_members(Parse<uint32_t>(v)); }},
      {"--seed", "N", "Network", "The same rows, settings and seed give the same model",
       [](Text v, Settings& s) { s.set_seed(Parse<uint64_t>(v)); }},
      {"--no-trees", "", "Network", "Leave boosted trees out, for the fastest training and scoring",
       [](Text /*value*/, Settings& s) { s.set_trees(false); }},
      {"--no-calibration", "", "Network", "Leave the probabilities as the network gives them",
       [](Text /*value*/, Settings& s) { s.set_calibrate(false); }},

      {"--threshold", "P", "Decision", "The probability from which a row gets the positive class",
       [](Text v, Settings& s) { s.set_threshold(Parse<double>(v)); }},
      {"--target-recall", "R", "Decision", "Choose the threshold that finds this share of the positive rows",
       [](Text v, Settings& s) { s.set_target_recall(Parse<double>(v)); }},
      {"--scorecard", "600,50,20", "Decision", "Give points: base score, base odds, points to double the odds", SetScorecard},
  };
  // clang-format on
  return flags;
}

}  // namespace scorenet::cli
