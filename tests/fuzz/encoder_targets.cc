#include "fuzz/targets.h"
#include "server/transformer/bert.h"
#include "server/transformer/read_encoder.h"
#include "support/tiny_bert.h"
#include "wire/encoder_files.h"

namespace scorenet::fuzz {
namespace {

const EncoderFiles& SoundFiles() {
  static const EncoderFiles files =
      TinyBert({.hidden = 4, .heads = 2, .inner = 2, .blocks = 1, .positions = 16}).Files();
  return files;
}

// The first byte chooses the file that the rest replaces.
void ReadAndEmbed(std::string_view input) {
  if (input.empty()) return;
  EncoderFiles files = SoundFiles();
  files[std::string(kEncoderFileNames[static_cast<uint8_t>(input[0]) % kEncoderFileNames.size()])] =
      input.substr(1);
  absl::StatusOr<stored::Pretrained> read = ReadEncoder(files);
  if (!read.ok()) return;
  HalveWeights(*read);
  Require(IsConsistent(*read));
  const Bert bert(std::make_shared<Pretrained>(*std::move(read)), {}, Precision::kFloat);
  const Subwords& subwords = bert.pretrained()->subwords();
  FieldSubwords field;
  subwords.Split("The café was not 好, e\u0301 👍🏽 ab", field.ids);
  subwords.Split(input.substr(0, 200), field.ids);
  for (const uint32_t id : field.ids) Require(id < subwords.size());
  SparseRows tokens;
  subwords.AddRow({&field, 1}, tokens);
  Require(bert.Embed(RowsOf(tokens)).rows() == 1);
}

}  // namespace

void AddEncoderTargets(Targets& targets) {
  std::vector<std::pair<std::string, std::string>> files(SoundFiles().begin(), SoundFiles().end());
  files.emplace_back("tokenizer_config.json", R"({"do_lower_case": false, "strip_accents": true})");
  files.emplace_back(
      "tokenizer.json",
      R"({"normalizer": {"type": "BertNormalizer", "lowercase": true}, "pre_tokenizer": {"type": "BertPreTokenizer"},
      "model": {"continuing_subword_prefix": "##", "vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "a": 3, "##b": 14}}})");
  files.emplace_back(
      "tokenizer.json",
      R"({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "DAAAAACAAQBhDQAAAAAAgGFiAA=="},
      "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Metaspace"}]},
      "model": {"type": "Unigram", "vocab": [["<s>", 0], ["</s>", 0], ["<unk>", 0], ["▁", -1], ["▁a", -2.5], ["b", -3]]}})");
  Target& target = targets["encoder_files"] = {ReadAndEmbed};
  for (const auto& [name, bytes] : files)
    target.seeds.push_back(
        static_cast<char>(std::ranges::find(kEncoderFileNames, name) - kEncoderFileNames.begin()) + bytes);
}

}  // namespace scorenet::fuzz
