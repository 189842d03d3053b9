#include "server/subwords/read_subwords.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include "server/subwords/json_file.h"

namespace scorenet {
namespace {

using nlohmann::json;

bool FlagOr(const json& object, const char* key, bool otherwise) {
  return object.contains(key) && !object.at(key).is_null() ? object.at(key).get<bool>() : otherwise;
}

std::string TypeOf(const json& step) { return step.is_null() ? "none" : step.at("type").get<std::string>(); }

// The steps of a normaliser or pre-tokeniser, which is one step or a sequence of them.
std::vector<const json*> StepsOf(const json& stage, const char* list) {
  if (TypeOf(stage) != "Sequence") return {&stage};
  std::vector<const json*> steps;
  for (const json& step : stage.at(list)) steps.push_back(&step);
  return steps;
}

absl::Status Unsupported(std::string_view stage, std::string_view type) {
  return Invalid(
      "the encoder's tokeniser has the {} {}; only BERT's WordPiece and SentencePiece's Unigram are "
      "supported",
      stage, Quoted(type));
}

// The tokenizers library cuts such words out of a text first, so without them the ids would differ.
absl::Status CheckNoAddedWords(const json& root) {
  for (const json& token : root.value("added_tokens", json::array())) {
    if (!FlagOr(token, "special", false))
      return Unsupported("added word", token.at("content").get<std::string>());
  }
  return absl::OkStatus();
}

// Finds the special tokens, and then blanks them.
absl::Status TakeSpecialTokens(stored::Subwords& subwords) {
  auto& pieces = *subwords.mutable_pieces();
  const auto take = [&](std::string_view bert_name, std::string_view other_name) {
    const auto found = std::ranges::find_if(
        pieces, [&](const std::string& piece) { return piece == bert_name || piece == other_name; });
    if (found != pieces.end()) found->clear();
    return static_cast<uint32_t>(found - pieces.begin());
  };
  subwords.set_unknown(take("[UNK]", "<unk>"));
  subwords.set_start(take("[CLS]", "<s>"));
  subwords.set_separator(take("[SEP]", "</s>"));
  take("[PAD]", "<pad>");
  take("[MASK]", "<mask>");
  if (std::max({subwords.unknown(), subwords.start(), subwords.separator()}) <
      static_cast<uint32_t>(pieces.size()))
    return absl::OkStatus();
  return Invalid("the encoder's vocabulary lacks one of [UNK], [CLS] and [SEP]");
}

absl::Status ReadWordPiece(const json& root, stored::Subwords& subwords) {
  const json& normalizer = root.at("normalizer");
  if (TypeOf(normalizer) != "BertNormalizer") return Unsupported("normaliser", TypeOf(normalizer));
  if (const std::string type = TypeOf(root.at("pre_tokenizer")); type != "BertPreTokenizer")
    return Unsupported("pre-tokeniser", type);
  const json& model = root.at("model");
  if (const auto prefix = model.at("continuing_subword_prefix").get<std::string>(); prefix != "##")
    return Unsupported("subword prefix", prefix);
  subwords.set_lowers_case(FlagOr(normalizer, "lowercase", true));
  subwords.set_strips_accents(FlagOr(normalizer, "strip_accents", subwords.lowers_case()));
  subwords.set_splits_chinese(FlagOr(normalizer, "handle_chinese_chars", true));
  for (const auto& entry : model.at("vocab").items()) {
    if (!entry.value().is_number_unsigned() || entry.value().get<size_t>() >= limits::kSubwords)
      return Invalid("the encoder's tokenizer.json has an id that is not from 0 to {}",
                     limits::kSubwords - 1);
    const int id = entry.value().get<int>();
    while (subwords.pieces_size() <= id) subwords.add_pieces();
    subwords.set_pieces(id, entry.key());
  }
  return absl::OkStatus();
}

absl::Status ReadUnigram(const json& root, stored::Subwords& subwords) {
  subwords.set_kind(stored::Subwords::UNIGRAM);
  for (const json* step : StepsOf(root.at("normalizer"), "normalizers")) {
    const std::string type = TypeOf(*step);
    const bool only_trims_spaces =
        type == "Strip" || (type == "Replace" && step->at("pattern").value("Regex", "") == " {2,}");
    if (only_trims_spaces || type == "none") continue;
    if (type != "Precompiled") return Unsupported("normaliser", type);
    if (!absl::Base64Unescape(step->at("precompiled_charsmap").get<std::string>(),
                              subwords.mutable_character_map()))
      return Invalid("the encoder's tokenizer.json is damaged: its character map is not base64");
  }
  for (const json* step : StepsOf(root.at("pre_tokenizer"), "pretokenizers")) {
    if (TypeOf(*step) != "Metaspace" && TypeOf(*step) != "WhitespaceSplit")
      return Unsupported("pre-tokeniser", TypeOf(*step));
  }
  for (const json& entry : root.at("model").at("vocab")) {
    subwords.add_pieces(entry.at(0).get<std::string>());
    subwords.add_scores(static_cast<float>(std::clamp(entry.at(1).get<double>(), -1e30, 1e30)));
  }
  return absl::OkStatus();
}

// The defaults are those of transformers' BertTokenizer.
void ReadCasing(const json& config, stored::Subwords& subwords) {
  subwords.set_lowers_case(FlagOr(config, "do_lower_case", true));
  subwords.set_strips_accents(FlagOr(config, "strip_accents", subwords.lowers_case()));
  subwords.set_splits_chinese(FlagOr(config, "tokenize_chinese_chars", true));
}

std::string ClassOf(const json& config) { return config.value("tokenizer_class", "BertTokenizer"); }

bool IsBertTokenizer(const json& config) {
  return ClassOf(config) == "BertTokenizer" || ClassOf(config) == "BertTokenizerFast";
}

}  // namespace

absl::Status ReadTokenizerJson(std::string_view text, std::string_view config, stored::Subwords& subwords) {
  RETURN_IF_ERROR(ReadJsonFile("tokenizer.json", text, [&](const json& root) {
    RETURN_IF_ERROR(CheckNoAddedWords(root));
    // The oldest files do not name their model.
    const std::string type = root.at("model").value("type", "WordPiece");
    if (type == "WordPiece") return ReadWordPiece(root, subwords);
    return type == "Unigram" ? ReadUnigram(root, subwords) : Unsupported("model", type);
  }));
  // Where the two files disagree, transformers follows this one, so the encoder was trained that way.
  if (subwords.kind() != stored::Subwords::UNIGRAM && !config.empty()) {
    RETURN_IF_ERROR(ReadJsonFile("tokenizer_config.json", config, [&](const json& root) {
      if (IsBertTokenizer(root) && root.contains("do_lower_case")) ReadCasing(root, subwords);
      return absl::OkStatus();
    }));
  }
  return TakeSpecialTokens(subwords);
}

absl::Status ReadVocabularyText(std::string_view vocabulary, std::string_view config,
                                stored::Subwords& subwords) {
  RETURN_IF_ERROR(
      ReadJsonFile("tokenizer_config.json", config.empty() ? "{}" : config, [&](const json& root) {
        if (!IsBertTokenizer(root)) return Unsupported("class", ClassOf(root));
        ReadCasing(root, subwords);
        return absl::OkStatus();
      }));
  if (vocabulary.size() > limits::kEncoderTextBytes ||
      static_cast<size_t>(std::ranges::count(vocabulary, '\n')) > limits::kSubwords)
    return Exhausted("the encoder's vocab.txt is too large");
  const absl::string_view lines = absl::StripTrailingAsciiWhitespace({vocabulary.data(), vocabulary.size()});
  for (const absl::string_view line : absl::StrSplit(lines, '\n'))
    subwords.add_pieces(std::string(absl::StripTrailingAsciiWhitespace(line)));
  return TakeSpecialTokens(subwords);
}

}  // namespace scorenet
