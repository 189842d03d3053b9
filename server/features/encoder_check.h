#pragma once

#include "scorenet/stored/model.pb.h"

namespace scorenet {

// Whether encoding with it stays inside its own lists and inputs. An imported one may be anything.
bool IsConsistent(const stored::Encoder& encoder);

}  // namespace scorenet
