#include "server/http/routes.h"

#include "server/http/bodies/messages.h"

namespace scorenet {
namespace {

// The first that fits is taken, so predictions come first.
constexpr auto kRoutes = std::to_array<HttpRoute>({
    {"POST", "/v1/models/{model}:predict", MethodNamed("Predict")},
    {"POST", "/v2/models/{model}/infer", MethodNamed("ModelInfer")},
    {"POST", "/v2/models/{model}/versions/{version}/infer", MethodNamed("ModelInfer")},
    {"GET", "/v2/health/live", MethodNamed("ServerLive")},
    {"GET", "/v2/health/ready", MethodNamed("ServerReady")},
    {"GET", "/v2", MethodNamed("ServerMetadata")},
    {"GET", "/v2/models/{model}", MethodNamed("ModelMetadata")},
    {"GET", "/v2/models/{model}/versions/{version}", MethodNamed("ModelMetadata")},
    {"GET", "/v2/models/{model}/ready", MethodNamed("ModelReady")},
    {"GET", "/v2/models/{model}/versions/{version}/ready", MethodNamed("ModelReady")},
    {"GET", "/v1/models", MethodNamed("ListModels")},
    {"GET", "/v1/models/{model}", MethodNamed("GetModel")},
    {"GET", "/v1/models/{model}/versions", MethodNamed("ListVersions")},
    {"GET", "/v1/models/{model}/drift", MethodNamed("GetDrift")},
    {"GET", "/v1/models/{model}:export", MethodNamed("ExportModel")},
    {"POST", "/v1/models/{model}:import", MethodNamed("ImportModel")},
    {"POST", "/v1/models/{model}:train", MethodNamed("Train")},
    {"POST", "/v1/models/{model}:update", MethodNamed("Update")},
    {"POST", "/v1/models/{model}:evaluate", MethodNamed("Evaluate")},
    {"POST", "/v1/models/{model}:promote", MethodNamed("SetAlias")},
    {"POST", "/v1/models/{model}:threshold", MethodNamed("SetThreshold")},
    {"POST", "/v1/models/{model}:prune", MethodNamed("PruneVersions")},
    {"GET", "/v1/models/{model}/history", MethodNamed("ListHistory")},
    {"GET", "/v1/models/{model}/policy", MethodNamed("GetPolicy")},
    {"GET", "/v1/models/{model}/decisions", MethodNamed("ListDecisions")},
    {"POST", "/v1/models/{model}:record", MethodNamed("SetRecording")},
    {"POST", "/v1/models/{model}:split", MethodNamed("SetSplit")},
    {"POST", "/v1/models/{model}:outcomes", MethodNamed("AddOutcomes")},
    {"POST", "/v1/models/{model}:forget", MethodNamed("Forget")},
    {"DELETE", "/v1/models/{model}", MethodNamed("DeleteModel")},
    {"DELETE", "/v1/models/{model}/versions/{version}", MethodNamed("DeleteVersion")},
    {"DELETE", "/v1/models/{model}/aliases/{alias}", MethodNamed("DeleteAlias")},
    {"GET", "/v1/backup", MethodNamed("Backup")},
});

// Sets `model` to the placeholders' values, joined by "@".
bool Fits(std::string_view pattern, std::string_view path, std::string& model) {
  model.clear();
  for (size_t brace = 0; (brace = pattern.find('{')) != std::string_view::npos;) {
    if (!path.starts_with(pattern.substr(0, brace))) return false;
    const size_t end = std::min(path.find_first_of("/:", brace), path.size());
    if (end == brace) return false;
    model.append(model.empty() ? "" : "@").append(PercentDecoded(path.substr(brace, end - brace)));
    path.remove_prefix(end);
    pattern.remove_prefix(pattern.find('}') + 1);
  }
  return path == pattern;
}

}  // namespace

std::span<const HttpRoute> HttpRoutes() { return kRoutes; }

RouteMatch MatchRoute(std::string_view verb, std::string_view target) {
  const std::string_view path = target.substr(0, target.find('?'));
  RouteMatch match{.query = target.substr(std::min(path.size() + 1, target.size()))};
  for (const HttpRoute& route : kRoutes) {
    if (!Fits(route.path, path, match.model)) continue;
    if (route.verb == verb) {
      match.route = &route;
      break;
    }
    match.allowed.append(match.allowed.empty() ? "" : ", ").append(route.verb);
  }
  return match;
}

absl::Status RouteMatch::Fill(google::protobuf::Message& request) const {
  RETURN_IF_ERROR(ReadQuery(query, request));
  if (model.empty()) return absl::OkStatus();
  // Every request about a model has it as its first field.
  const google::protobuf::FieldDescriptor* field = request.GetDescriptor()->FindFieldByNumber(1);
  const std::string given = request.GetReflection()->GetString(request, field);
  if (!given.empty() && given != model)
    return Invalid("the path names the model {}, and the request {}", Quoted(model), Quoted(given));
  request.GetReflection()->SetString(&request, field, model);
  return absl::OkStatus();
}

}  // namespace scorenet
