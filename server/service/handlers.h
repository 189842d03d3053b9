#pragma once

#include <google/protobuf/descriptor.h>

#include <map>

#include "server/service/blocking_call.h"

namespace scorenet {

// Reads a call's requests, runs it and writes its answers.
using Handler = std::function<absl::Status(BlockingCall&)>;

// Of every method but the predictions, which hold no thread, and reflection.
const std::map<Method, Handler>& BlockingHandlers();

// The method as its .proto file declares it. Not for reflection.
const google::protobuf::MethodDescriptor& DescriptorOf(Method method);

}  // namespace scorenet
