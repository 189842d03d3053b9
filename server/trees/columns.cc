#include "server/trees/columns.h"

#include <algorithm>

namespace scorenet {

ColumnReader::ColumnReader(const stored::Forest& forest) : forest_(forest) {
  for (const uint32_t source : forest.sources()) sources_.push_back({source, source});
  for (int i = 0; i < forest.ratios_size(); i += 2)
    sources_[forest.sources_size() - (forest.ratios_size() - i) / 2] = {sources_[forest.ratios(i)][0],
                                                                        sources_[forest.ratios(i + 1)][0]};
  for (const stored::CodeTable& table : forest.tables()) {
    sources_.insert(sources_.end(), table.width(), SourcesOf(table.column()));
    std::vector<uint64_t> keys;
    for (const float key : table.keys()) keys.push_back(CodeKey(key));
    tables_.emplace_back(keys);
  }
}

void ColumnReader::Read(std::span<const float> dense, std::span<const Entry> sparse, float* values) const {
  const size_t direct = forest_.sources_size();
  if (forest_.reads_dense()) {
    std::copy_n(dense.begin(), direct, values);
  } else {
    std::fill_n(values, direct, NAN);
    const uint32_t* const columns = forest_.input_columns().data();
    for (const Entry& entry : sparse) {
      if (columns[entry.index] == 0) continue;
      float& value = values[columns[entry.index] - 1];
      value = (std::isnan(value) ? 0 : value) + entry.value * forest_.input_values().data()[entry.index];
    }
  }
  float* next = values + direct - forest_.ratios_size() / 2;
  for (int i = 0; i < forest_.ratios_size(); i += 2)
    *next++ = RatioOf(values[forest_.ratios(i)], values[forest_.ratios(i + 1)]);
  for (int i = 0; i < forest_.tables_size(); ++i) {
    const stored::CodeTable& table = forest_.tables(i);
    const Entry* found = tables_[i].Find(CodeKey(values[table.column()]));
    const size_t row = found != nullptr ? found->index : table.keys_size();
    next = std::copy_n(table.values().data() + row * table.width(), table.width(), next);
  }
}

}  // namespace scorenet
