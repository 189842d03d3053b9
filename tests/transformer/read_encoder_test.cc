#include "server/transformer/read_encoder.h"

#include <absl/strings/str_replace.h>

#include "server/transformer/tensor.h"
#include "support/outcome.h"
#include "support/tiny_bert.h"

namespace scorenet {
namespace {

absl::Status ReadEdited(const std::string& file, const std::string& from, const std::string& to) {
  EncoderFiles files = TinyBert().Files();
  files[file] = absl::StrReplaceAll(files[file], {{from, to}});
  return ReadEncoder(files).status();
}

TEST(ReadEncoder, NamesWhatIsUnsupportedOrDamaged) {
  EXPECT_THAT(ReadEdited("config.json", "bert", "mpnet"), IsRefused("architecture is \"mpnet\""));
  EXPECT_THAT(ReadEdited("config.json", "{", R"({"hidden_act":"relu",)"), IsRefused("hidden_act"));
  EXPECT_THAT(ReadEdited("config.json", "}", ""), IsRefused("config.json is damaged"));
  EXPECT_THAT(ReadEdited("config.json", "24", "-24"), IsRefused("config.json is damaged"));
  EXPECT_THAT(ReadEdited("config.json", "40", "41"),
              IsRefused("shape of the encoder's encoder.layer.0.intermediate"));
  EXPECT_THAT(ReadEdited("config.json", "layers\":3", "layers\":4"), IsRefused("has no encoder.layer.3"));
  EXPECT_THAT(ReadEdited("config.json", "heads\":3", "heads\":5"), IsRefused("sizes"));
  EXPECT_THAT(ReadEdited("vocab.txt", "[CLS]", "x"), IsRefused("[CLS]"));
  EXPECT_THAT(ReadEdited("vocab.txt", "the", "the\nextra"), IsRefused("word_embeddings"));
  EXPECT_THAT(ReadEdited("model.safetensors", "F32", "I32"), IsRefused("I32"));

  EncoderFiles files = TinyBert().Files();
  files["model.safetensors"].pop_back();
  EXPECT_THAT(ReadEncoder(files), IsRefused("cut short"));
  files["model.safetensors"] = "version https://git-lfs.github.com/spec/v1";
  EXPECT_THAT(ReadEncoder(files), IsRefused("Git LFS"));
  files.erase("model.safetensors");
  EXPECT_THAT(ReadEncoder(files), IsRefused("no model.safetensors"));

  TinyBert broken;
  broken.weights["encoder.layer.1.output.dense.weight"].values[5] = NAN;
  EXPECT_THAT(ReadEncoder(broken.Files()), IsRefused("not finite"));
}

TEST(ReadEncoder, TakesTheNamesOfAPretrainingCheckpoint) {
  const TinyBert plain;
  TinyBert older;
  older.weights.clear();
  for (const auto& [name, tensor] : plain.weights)
    older.weights["bert." + absl::StrReplaceAll(
                                name, {{"Norm.weight", "Norm.gamma"}, {"Norm.bias", "Norm.beta"}})] = tensor;
  EXPECT_EQ(Must(ReadEncoder(older.Files())).SerializeAsString(),
            Must(ReadEncoder(plain.Files())).SerializeAsString());
}

TEST(Tensor, EachTypeKeepsValuesToItsPrecision) {
  std::vector<float> values(37);
  for (size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i));
  for (const auto& [type, tolerance] : {std::pair{stored::Tensor::FLOAT32, 0.0F},
                                        {stored::Tensor::FLOAT16, 0x1p-11F},
                                        {stored::Tensor::BFLOAT16, 0x1p-9F}}) {
    stored::Tensor tensor;
    tensor.set_type(type);
    AppendValues(values, tensor);
    std::vector<float> read(SizeOf(tensor));
    ReadValues(tensor, 0, read);
    EXPECT_THAT(read, testing::Pointwise(testing::FloatNear(tolerance), values));
  }
}

}  // namespace
}  // namespace scorenet
