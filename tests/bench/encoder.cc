// Runs a transformer in process.
// usage: scorenet-bench-encoder ids|embeddings FOLDER TEXTS   prints a line for each text; each ends in a
// zero byte
//        scorenet-bench-encoder score MODEL REQUEST...        prints the seconds to score them one after
//        another

#include <fmt/ranges.h>

#include <cmath>
#include <filesystem>

#include "files.h"
#include "server/messages/rows.h"
#include "server/registry/archive.h"
#include "server/transformer/bert.h"
#include "server/transformer/read_encoder.h"
#include "wire/encoder_files.h"

namespace scorenet::bench {
namespace {

void Inspect(bool embeds, const std::filesystem::path& folder, const std::string& path) {
  EncoderFiles files;
  for (const std::string_view name : kEncoderFileNames) {
    if (std::filesystem::exists(folder / name)) files[std::string(name)] = Slurp(folder / name);
  }
  const Bert bert(std::make_shared<Pretrained>(ReadEncoder(files).value()), {}, Precision::kFloat);
  const Subwords& subwords = bert.pretrained()->subwords();
  std::ifstream texts(path, std::ios::binary);
  for (std::string text; std::getline(texts, text, '\0');) {
    FieldSubwords field;
    subwords.Split(text, field.ids);
    SparseRows tokens;
    subwords.AddRow({&field, 1}, tokens);
    embeds ? fmt::print("{}\n", fmt::join(bert.Embed(RowsOf(tokens))[0], " "))
           : fmt::print("{}\n", fmt::join(field.ids, " "));
  }
}

void TimeScoring(const std::string& archive, std::span<char*> requests) {
  const Model model = FromArchive(Slurp(archive)).value().model;
  std::vector<Table> tables(requests.size());
  for (size_t i = 0; i < tables.size(); ++i) Check(ReadRows(ReadRequest(requests[i]).rows(), 0, tables[i]));
  Scores scores;
  double best = HUGE_VAL;
  for (int round = 0; round < 3; ++round) {
    best = std::min(best, Seconds([&] {
                      for (const Table& table : tables) Check(Score(model, table, nullptr, scores));
                    }));
  }
  fmt::print("{}\n", best);
}

}  // namespace
}  // namespace scorenet::bench

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc < 4) return 1;
  const std::string_view mode = argv[1];
  mode == "score" ? scorenet::bench::TimeScoring(argv[2], {argv + 3, argv + argc})
                  : scorenet::bench::Inspect(mode == "embeddings", argv[2], argv[3]);
}
