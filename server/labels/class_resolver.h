#pragma once

#include <string>
#include <vector>

#include "scorenet/v1/settings.pb.h"
#include "server/labels/classes.h"

namespace scorenet {

// Says which class each label stands for, through the label map, and learns the classes if they are not
// given.
class ClassResolver {
 public:
  static constexpr uint32_t kNoClass = UINT32_MAX;

  // With no `classes`, any label makes one.
  ClassResolver(const v1::Settings& settings, const std::vector<std::string>& classes);

  // The label's class, or kNoClass if it is missing or renamed to nothing. Where it is its row's only label,
  // NA gets a class for now, as only the whole column shows whether it is one.
  absl::StatusOr<uint32_t> Resolve(const Cell& label, bool is_only_label);

  bool Knows(const Cell& label) const { return index_.Find(label).has_value(); }

  struct FinalClasses {
    std::vector<std::string> names;
    // For each class that Resolve gave: its position in `names`, or kNoClass if it has turned out to be
    // missing.
    std::vector<uint32_t> positions;
    // Which spellings were joined, and which were taken as missing.
    std::vector<std::string> notes;
    std::vector<std::string> warnings;
  };
  FinalClasses Finish() const;

 private:
  // One way in which labels are written.
  struct LabelSpelling {
    uint32_t klass = kNoClass;
    size_t rows = 0;
    bool is_renamed = false;
  };

  absl::StatusOr<LabelSpelling> ResolveNew(const Cell& label, bool is_only_label);
  std::vector<bool> FindMissingClasses(const std::vector<std::string>& names) const;

  bool is_closed_;
  Classes classes_;
  LabelIndex index_;
  LabelIndex rename_index_;
  std::vector<std::pair<std::string, std::string>> renames_;
  std::vector<bool> is_rename_used_;
  absl::flat_hash_map<std::string, LabelSpelling> by_spelling_;
  std::string spelling_;
};

}  // namespace scorenet
