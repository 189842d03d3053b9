#pragma once

#include <map>
#include <string>

#include "scorenet/stored/transformer.pb.h"
#include "server/base/status.h"

namespace scorenet {

// The bytes of each file, by its name.
using EncoderFiles = std::map<std::string, std::string>;

// Reads a BERT encoder from the files that Hugging Face publishes. The result is consistent; an error names
// the file and what is wrong with it.
absl::StatusOr<stored::Pretrained> ReadEncoder(const EncoderFiles& files);

// Halves the size of its matrices; see Halve.
void HalveWeights(stored::Pretrained& encoder);

}  // namespace scorenet
