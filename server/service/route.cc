#include "server/service/route.h"

#include "server/base/cancellation.h"
#include "server/messages/rows.h"
#include "server/transformer/occlusion.h"

namespace scorenet::service {
namespace {

// Multiply-adds: 200 to 500 microseconds, or a few times what a hand-over to another thread and back costs.
constexpr size_t kInlineWork = 25'000'000;

// About a tenth of a second.
constexpr size_t kShortTransformerWork = 10'000'000'000;

Route::Work WorkOf(const v1::PredictRequest& request) {
  return {CountRows(request.rows()), request.explain(), request.back_test()};
}

void Schedule(Backend& backend, Route& route) {
  if (route.records()) route.time = MicrosecondsNow();
  const bool is_challenger_slower =
      route.challenger != nullptr && route.challenger->work_per_row > route.version->work_per_row;
  route.pool = PoolFor(backend, is_challenger_slower ? *route.challenger : *route.version, route.work.rows,
                       route.work.explains || route.records());
}

// `find` gives a version, or null if it is not in memory.
absl::StatusOr<Route> FindVersions(Backend& backend, const std::string& reference, Route::Work work,
                                   const auto& find) {
  ASSIGN_OR_RETURN(const ModelRef ref, ModelRef::Parse(reference));
  Route route{
      .work = work, .policy = backend.registry.PolicyOf(ref.name), .follows_live = ref.alias == kLiveAlias};
  ASSIGN_OR_RETURN(route.version, find(ref));
  if (route.version == nullptr) return route;
  // The policy may be a moment ahead of the aliases.
  if (route.follows_live && route.policy != nullptr && route.policy->share > 0 &&
      route.policy->live == route.version->number()) {
    ASSIGN_OR_RETURN(route.challenger, find(ModelRef{ref.name, route.policy->challenger}));
    if (route.challenger == nullptr) return Route();
    route.share = route.policy->share;
  }
  Schedule(backend, route);
  return route;
}

Route RouteTo(Backend& backend, const std::string& reference, Route::Work work) {
  absl::StatusOr<Route> route = FindVersions(backend, reference, work, [&](const ModelRef& ref) {
    return absl::StatusOr<VersionHandle>(backend.registry.Find(ref));
  });
  if (route.ok() && route->version != nullptr) return *std::move(route);
  return {.pool = &backend.loaders, .work = work, .reference = reference};
}

}  // namespace

ThreadPool* PoolFor(Backend& backend, const Version& version, size_t rows, bool explains) {
  if (version.model.encoder->subwords() != nullptr) {
    // The work is that of a usual text, and these may be far longer, so their number counts too.
    const size_t passes = rows * (explains ? kMaxOccludedSpans : 1);
    return passes <= kMaxOccludedSpans && passes * version.work_per_row <= kShortTransformerWork
               ? &backend.short_transformers
               : &backend.long_transformers;
  }
  return rows * (explains ? 5 : 1) * version.work_per_row <= kInlineWork ? nullptr : &backend.scorers;
}

absl::Status Reroute(Backend& backend, Route& route) {
  RETURN_IF_ERROR(ModelRef::Parse(route.reference).status());
  const CancellationScope scope([&] {
    return backend.registry.reaches_store()
               ? absl::OkStatus()
               : absl::UnavailableError("the version is not in memory, and the database does not answer");
  });
  RETURN_IF_ERROR(CancellationScope::Check());
  ASSIGN_OR_RETURN(route, FindVersions(backend, route.reference, route.work,
                                       [&](const ModelRef& ref) { return backend.registry.Resolve(ref); }));
  return absl::OkStatus();
}

Route RouteOf(Backend& backend, const v1::PredictRequest& request) {
  return RouteTo(backend, request.model(), WorkOf(request));
}

Route RouteOf(Backend& backend, const inference::ModelInferRequest& request) {
  const bool has_rows = !request.inputs().empty() && !request.inputs(0).shape().empty();
  const auto back_test = request.parameters().find("back_test");
  return RouteTo(backend, ReferenceOf(request.model_name(), request.model_version()),
                 {.rows = has_rows ? static_cast<size_t>(request.inputs(0).shape(0)) : 0,
                  .is_back_test = back_test != request.parameters().end() && back_test->second.bool_param()});
}

Route RouteAfter(Backend& backend, Route route, const v1::PredictRequest& request) {
  route.work = WorkOf(request);
  const std::string& name = route.version->info.model();
  // The policy is today's, even in the middle of a stream. A deleted model keeps its last, so that recording
  // fails.
  const PolicyHandle policy = backend.registry.PolicyOf(name);
  if (policy != nullptr || backend.registry.IsServed(name)) route.policy = policy;
  if (route.challenger != nullptr) {
    route.share = policy != nullptr && policy->challenger == route.challenger->number() ? policy->share : 0;
    if (route.share == 0) route.challenger = nullptr;
  }
  Schedule(backend, route);
  return route;
}

std::string ReferenceOf(const std::string& name, const std::string& version) {
  return version.empty() ? name : name + "@" + version;
}

}  // namespace scorenet::service
