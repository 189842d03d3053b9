#include "server/training/settings.h"

#include <google/protobuf/text_format.h>

#include "support/outcome.h"

namespace scorenet {
namespace {

v1::Settings SettingsFrom(const std::string& text) {
  v1::Settings settings;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &settings));
  return settings;
}

TEST(Inherit, KeepsWhatWasSaidOfOtherFieldsAndDropsWhatIsReset) {
  const v1::Settings merged = Must(Inherit(
      SettingsFrom("decreasing: 'AGE'"), SettingsFrom("label: 'status' increasing: ['age', 'debt'] seed: 4"),
      std::vector<std::string>{"seed"}));
  EXPECT_EQ(merged.DebugString(),
            SettingsFrom("label: 'status' increasing: 'debt' decreasing: 'AGE'").DebugString());
}

TEST(Inherit, AnErrorNamesTheSettingAsTheApiDoes) {
  EXPECT_THAT(Inherit(SettingsFrom("positive: 'good'"), SettingsFrom("positive: 'bad' threshold: 0.2"), {}),
              IsRefused("drop them with `reset` threshold"));
}

}  // namespace
}  // namespace scorenet
