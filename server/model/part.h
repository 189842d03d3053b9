#pragma once

#include <functional>
#include <memory>

#include "scorenet/stored/model.pb.h"
#include "scorenet/v1/version.pb.h"
#include "server/encoding/inputs.h"
#include "server/network/deeplift.h"

namespace scorenet {

// In the order in which their logits are added.
enum class PartKind { kNetworks, kTrees, kLinear, kTransformer };

class Part;
using PartHandle = std::shared_ptr<const Part>;

// One term of a model's sum of logits, such as its networks or its linear terms. Its stacking weight is
// folded into its own weights. Immutable and thread-safe.
class Part {
 public:
  virtual ~Part() = default;

  virtual PartKind kind() const = 0;

  // `logits` is [rows, outputs].
  virtual void AddLogits(const EncodedRows& inputs, Matrix& logits) const = 0;
  // Those that contributions are measured from.
  virtual void AddReferenceLogits(const ReferenceRow& reference, Matrix& logits) const {
    AddLogits(reference.inputs, logits);
  }

  // Adds each input's effect on a weighted sum of the part's logits; `logit_weights` is [rows, outputs]. A
  // row's effects add up to the change in that sum from the reference row. It is valid while the part lives.
  using Attribution =
      std::function<void(const EncodedRows& inputs, const Matrix& logit_weights, InputEffects&)>;
  virtual Attribution MakeAttribution(const ReferenceRow& reference) const = 0;

  // A copy for an encoder that has gained inputs. It gives the same logits on the old inputs.
  virtual PartHandle WithInputs(const InputGrowth& growth) const = 0;

  // About what scoring a row costs, in multiply-adds.
  virtual size_t WorkPerRow() const = 0;
  // The memory that it takes.
  virtual size_t Bytes() const = 0;

  // Fills in what a version's record says of the part's shape, and adds to its count of parameters.
  virtual void Describe(v1::TrainingInfo& info) const = 0;

  virtual void Save(stored::Model& saved) const = 0;
};

}  // namespace scorenet
