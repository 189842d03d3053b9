#include "server/network/network.h"

namespace scorenet {
namespace {

// Calls `visit(is_linear_path, dense_inputs, sparse_inputs, units)` for each layer.
template <typename Visit>
void ForEachShape(const Architecture& architecture, const InputLayout& inputs, size_t outputs,
                  const Visit& visit) {
  size_t dense = inputs.dense;
  size_t sparse = inputs.sparse;
  for (const uint32_t units : architecture.hidden) {
    visit(false, dense, sparse, units);
    dense = units;
    sparse = 0;
  }
  visit(false, dense, sparse, outputs);
  if (architecture.linear_path && !architecture.hidden.empty())
    visit(true, inputs.dense, inputs.sparse, outputs);
}

}  // namespace

Network ZeroNetwork(const Architecture& architecture, const InputLayout& inputs, size_t outputs) {
  Network network{.activation = architecture.activation};
  ForEachShape(architecture, inputs, outputs,
               [&](bool is_linear_path, size_t dense, size_t sparse, size_t units) {
                 (is_linear_path ? network.linear : network.layers.emplace_back()) = {
                     {dense, units}, {sparse, units}, {1, units}};
               });
  return network;
}

Network ZerosLike(const Network& network) {
  Network zeros{.activation = network.activation, .layers = std::vector<Layer>(network.layers.size())};
  ForEachMatrix([](Matrix& zero, const Matrix& shape) { zero.Resize(shape.rows(), shape.cols()); }, zeros,
                network);
  return zeros;
}

double CountFloats(const Architecture& architecture, const InputLayout& inputs, size_t outputs) {
  double floats = 0;
  ForEachShape(architecture, inputs, outputs, [&](bool, size_t dense, size_t sparse, size_t units) {
    floats += static_cast<double>(dense + sparse + 1) * static_cast<double>(Matrix::StrideFor(units));
  });
  return floats;
}

void Blend(float target_weight, float source_weight, const Network& source, Network& target) {
  ForEachMatrix([&](const Matrix& from, Matrix& to) { Blend(target_weight, source_weight, from, to); },
                source, target);
}

bool AllFinite(const Network& network) {
  bool finite = true;
  ForEachMatrix(
      [&](const Matrix& matrix) {
        finite = finite && AllFinite({matrix.data(), matrix.size()});
      },
      network);
  return finite;
}

}  // namespace scorenet
