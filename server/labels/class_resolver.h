#pragma once

#include <string>
#include <vector>

#include "scorenet/v1/settings.pb.h"
#include "server/labels/classes.h"

namespace scorenet {

// Maps labels to classes through `settings.label_map`, and discovers the classes if they are not given.
class ClassResolver {
 public:
  static constexpr uint32_t kNoClass = UINT32_MAX;

  // If `classes` is empty, each new label adds a class.
  ClassResolver(const v1::Settings& settings, const std::vector<std::string>& classes);

  // The label's class, or kNoClass if it is missing or renamed to "". NA as a row's only label gets a
  // provisional class, as only the whole column shows whether it means missing.
  absl::StatusOr<uint32_t> Resolve(const Cell& label, bool is_only_label);

  bool Knows(const Cell& label) const { return index_.Find(label).has_value(); }

  struct FinalClasses {
    std::vector<std::string> names;
    // For each class from Resolve: its position in `names`, or kNoClass if it turned out to mean missing.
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
