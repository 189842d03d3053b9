#include "server/trees/merge.h"

namespace scorenet {

stored::Forest ColumnsOnly(const stored::Forest& forest) {
  stored::Forest columns;
  *columns.mutable_sources() = forest.sources();
  columns.set_reads_dense(forest.reads_dense());
  *columns.mutable_input_columns() = forest.input_columns();
  *columns.mutable_input_values() = forest.input_values();
  *columns.mutable_ratios() = forest.ratios();
  return columns;
}

void AppendTrees(const stored::Forest& more, std::span<const float> factors, stored::Forest& forest) {
  // Its tables' columns follow those that are there already.
  uint32_t shift = 0;
  for (const stored::CodeTable& table : forest.tables()) shift += table.width();
  const auto direct = static_cast<uint32_t>(forest.sources_size());
  for (const uint32_t feature : more.features())
    forest.add_features(feature + (feature / 2 < direct ? 0 : 2 * shift));
  for (int i = 0; i < more.values_size(); ++i)
    forest.add_values(more.values(i) * factors[i % factors.size()]);
  forest.mutable_tables()->MergeFrom(more.tables());
  forest.mutable_sizes()->MergeFrom(more.sizes());
  forest.mutable_lefts()->MergeFrom(more.lefts());
  forest.mutable_thresholds()->MergeFrom(more.thresholds());
}

}  // namespace scorenet
