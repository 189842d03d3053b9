#pragma once

#include <google/protobuf/message.h>

#include <span>

#include "server/base/status.h"
#include "server/service/methods.h"

namespace scorenet {

struct HttpRoute {
  std::string_view verb;
  // {model} is a name or a reference. A second placeholder is the version or alias that follows its "@".
  std::string_view path;
  Method method;
};

std::span<const HttpRoute> HttpRoutes();

// What a request's verb and target ask for.
struct RouteMatch {
  // Null if there is none.
  const HttpRoute* route = nullptr;
  // If there is none: the verbs that the path takes, with commas between them.
  std::string allowed;
  std::string model;
  // A view into the target.
  std::string_view query;

  // Adds the model and the query's fields to a request.
  absl::Status Fill(google::protobuf::Message& request) const;
};

RouteMatch MatchRoute(std::string_view verb, std::string_view target);

}  // namespace scorenet
