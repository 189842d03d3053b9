// Times scoring in process. usage: scorenet-bench-score MODEL REQUEST [ONNX_RUNTIME GRAPH] [--benchmark_...]

#include <benchmark/benchmark.h>

#include "files.h"
#include "onnx_peer.h"
#include "server/messages/rows.h"
#include "server/registry/archive.h"

namespace scorenet::bench {
namespace {

template <typename Step>
void Time(const char* name, const Step& step) {
  benchmark::RegisterBenchmark(name, [step](benchmark::State& state) {
    while (state.KeepRunning()) step();
  });
}

void Run(std::span<char*> arguments) {
  const Archived archived = FromArchive(Slurp(arguments[1])).value();
  Budget memory("memory", SIZE_MAX);
  const Version version(archived.info, archived.model, 0, memory);
  const Model& model = version.model;
  Table table;
  Check(ReadRows(ReadRequest(arguments[2]).rows(), 0, table));
  Scores scores;
  Check(Score(model, table, nullptr, scores));

  Time("score", [&] { Check(Score(model, table, nullptr, scores)); });
  Time("count", [&] { version.histograms->Add(model, scores); });
  Time("explain", [&] { Check(Score(model, table, nullptr, scores, &version.explainer())); });
  if (arguments.size() < 5) return static_cast<void>(benchmark::RunSpecifiedBenchmarks());

  OnnxPeer peer(arguments[3], arguments[4]);
  std::vector<float> theirs(scores.probabilities.size());
  const auto rows = static_cast<int64_t>(table.rows);
  const Ort::Value input = peer.Tensor(table.dense.data(), rows, table.width);
  Ort::Value output = peer.Tensor(theirs.data(), rows, peer.classes());
  peer.Run(input, output);
  if (!std::ranges::equal(theirs, scores.probabilities,
                          [](float a, float b) { return std::abs(a - b) < 1e-4; })) {
    throw std::runtime_error("ONNX Runtime gives other probabilities");
  }
  Time("onnx", [&] { peer.Run(input, output); });
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace
}  // namespace scorenet::bench

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  benchmark::Initialize(&argc, argv);
  if (argc < 3) return 1;
  scorenet::bench::Run({argv, static_cast<size_t>(argc)});
}
