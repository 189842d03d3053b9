#pragma once

#include <string>

namespace scorenet::cli {

// The folder that holds the encoder of this name, such as "intfloat/e5-small-v2", in the cache that Hugging
// Face's own tools use. What the cache lacks is downloaded first. It honours HF_ENDPOINT, HF_TOKEN, HF_HOME
// and HF_HUB_CACHE.
std::string FetchFromHub(const std::string& name);

}  // namespace scorenet::cli
