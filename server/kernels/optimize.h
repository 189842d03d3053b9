#pragma once

#include <cstdint>
#include <span>

#include "server/base/matrix.h"

namespace scorenet {

// One step of SGD or AdamW: weight = shrink * weight - rate * direction.
struct Step {
  bool adam = true;
  // Includes Adam's bias correction.
  float rate = 0;
  float shrink = 1;
  // L1 soft threshold: after the step each weight moves this far towards 0, stopping at 0.
  float pull = 0;
  // What the gradient is multiplied by, to clip it.
  float gradient_scale = 1;
};
constexpr float kBeta1 = 0.9F;
constexpr float kBeta2 = 0.99F;
constexpr float kEpsilon = 1e-8F;

// Parallel arrays. `mean` and `square` are Adam's first and second moments, which SGD leaves alone.
struct Parameters {
  float* weights;
  float* gradient;
  float* mean;
  float* square;

  Parameters operator+(size_t offset) const {
    return {weights + offset, gradient + offset, mean + offset, square + offset};
  }
};

// Takes the step and zeroes the gradient, in one pass.
void Optimize(const Step& step, const Parameters& parameters, size_t count);

// The same for some rows of a matrix.
void OptimizeRows(const Step& step, const Parameters& parameters, size_t stride,
                  std::span<const uint32_t> rows);

// Derives one field's consecutive rows of a weight matrix from as many rows of free parameters:
//   weights[j] = scale * (own(j) - the sum of shares[k] * free[k])
// where own(j) is free[j] or, if ordered, free[0] + ... + free[j]. So an ordered field is learned as
// increments and every field is centred (the average input adds 0), yet scoring stays a sparse look-up.
struct Reparameterization {
  std::span<const float> shares;
  bool ordered = false;
  float scale = 1;
  size_t stride = 0;
};

void WeightsFromFree(const Reparameterization& basis, const float* free, float* weights);

// Turns d loss / d weights into d loss / d free, in place, and returns d loss / d log(scale).
float GradientOfFree(const Reparameterization& basis, const float* free, float* gradient);

}  // namespace scorenet
