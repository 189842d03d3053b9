#pragma once

#include "server/training/stacking/training_data.h"

namespace scorenet {

// Where most fields are noise, networks do far better without them, and the trees show which they are.

// One fold's rows with only some fields' inputs.
struct ScreenedInputs {
  InputLayout layout;
  EncodedDataset inputs;
  // For each dense input, and then each sparse one.
  std::vector<bool> is_kept;
};

// For each source, whether its gain stands out from the noise. Empty if there are few sources, or most
// matter.
std::vector<bool> FindUsefulSources(std::span<const double> gains);

// Fields that the trees do not read, such as constrained ones, are always kept.
ScreenedInputs Screen(const TrainingData& data, const stored::Forest& forest,
                      const std::vector<bool>& is_useful);

// Makes the network ignore the other inputs, as it did in training.
void ZeroScreenedWeights(const ScreenedInputs& screened, Network& network);

}  // namespace scorenet
