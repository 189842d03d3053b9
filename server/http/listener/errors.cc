#include "server/http/listener/errors.h"

#include <absl/strings/cord.h>

#include "wire/json.h"

namespace scorenet {
namespace {

constexpr const char* kStatusPayload = "http-status";

int HttpStatusOf(const absl::Status& error) {
  if (const auto payload = error.GetPayload(kStatusPayload)) return std::stoi(std::string(*payload));
  using enum absl::StatusCode;
  switch (error.code()) {
    case kInvalidArgument: return 400;
    case kUnauthenticated: return 401;
    case kPermissionDenied: return 403;
    case kNotFound: return 404;
    case kAborted:
    case kFailedPrecondition: return 409;
    case kResourceExhausted: return 429;
    case kCancelled:
    case kUnavailable: return 503;
    default: return 500;
  }
}

}  // namespace

absl::Status WithHttpStatus(int status, absl::Status error) {
  error.SetPayload(kStatusPayload, absl::Cord(std::to_string(status)));
  return error;
}

Reply ErrorReply(const absl::Status& error) {
  Reply reply{.status = HttpStatusOf(error)};
  if (reply.status == 401) reply.headers = "WWW-Authenticate: Bearer\r\n";
  AppendJson(MessageOf(error), reply.body += R"({"error": )");
  AppendJson(absl::StatusCodeToString(error.code()), reply.body += R"(, "code": )");
  reply.body += "}\n";
  return reply;
}

}  // namespace scorenet
