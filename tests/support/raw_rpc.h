#pragma once

#include <google/protobuf/text_format.h>
#include <grpcpp/grpcpp.h>

#include "scorenet/v1/scorenet.grpc.pb.h"
#include "support/outcome.h"

// For requests that the client library would never send.
namespace scorenet {

inline std::shared_ptr<grpc::Channel> ChannelTo(
    const std::string& address,
    const std::shared_ptr<grpc::ChannelCredentials>& credentials = grpc::InsecureChannelCredentials()) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetMaxReceiveMessageSize(-1);
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

inline absl::Status StatusIn(const grpc::Status& status) {
  return {static_cast<Code>(status.error_code()), status.error_message()};
}

template <typename Message>
Message Parsed(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message))
    throw std::runtime_error("cannot parse " + text);
  return message;
}

// The request is a message, or its text form.
template <typename Stub, typename Request, typename Response, typename Given>
absl::StatusOr<Response> Call(const std::string& address,
                              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                              const Given& given) {
  Request request;
  if constexpr (std::is_same_v<Given, Request>) {
    request = given;
  } else {
    request = Parsed<Request>(given);
  }
  grpc::ClientContext context;
  Response response;
  Stub stub(ChannelTo(address));
  const absl::Status status = StatusIn((stub.*method)(&context, request, &response));
  return status.ok() ? absl::StatusOr<Response>(response) : status;
}

using Stub = v1::Scorenet::Stub;

}  // namespace scorenet
