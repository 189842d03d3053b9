#pragma once

#include <thread>

#include "scorenet/client.h"

// What the Client's calls share: retries, pages and the requests of a stream.
namespace scorenet {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// gRPC retries unary calls itself, but cannot hold a whole stream to send it again.
template <typename Attempt, typename Rewind>
auto Retry(int max_attempts, const Attempt& attempt, const Rewind& rewind) {
  auto result = attempt();
  std::chrono::milliseconds pause(50);
  for (int attempts = 1; attempts < max_attempts && absl::IsUnavailable(StatusOf(result)) && rewind();
       ++attempts) {
    std::this_thread::sleep_for(pause);
    pause = std::min(3 * pause, std::chrono::milliseconds(1000));
    result = attempt();
  }
  return result;
}

// The requests of one attempt: each has the next rows, and the first also has what `first` does. With no
// rows that one is still sent, for the server to say so.
template <typename Request>
Connection::Source<Request> RowRequests(Request first, RowStream& rows) {
  return
      [first = std::move(first), &rows, is_first = true](Request& request) mutable -> absl::StatusOr<bool> {
        if (is_first) request = first;
        const absl::StatusOr<bool> more = rows.Next(*request.mutable_rows());
        return std::exchange(is_first, false) && more.ok() ? true : more;
      };
}

template <typename Request, typename Page, typename Item>
absl::StatusOr<std::vector<Item>> AllPages(Connection& connection,
                                           absl::StatusOr<Page> (Connection::*list)(const Request&),
                                           Request request,
                                           const google::protobuf::RepeatedPtrField<Item>& (Page::*items)()
                                               const) {
  std::vector<Item> all;
  do {
    const absl::StatusOr<Page> page = (connection.*list)(request);
    if (!page.ok()) return page.status();
    all.insert(all.end(), (*page.*items)().begin(), (*page.*items)().end());
    request.set_page_token(page->next_page_token());
  } while (!request.page_token().empty());
  return all;
}

template <typename Request>
Request About(const std::string& model) {
  Request request;
  request.set_model(model);
  return request;
}

template <typename Request>
Request WithNoteIn(Request request, const std::string& note) {
  if (request.note().empty()) request.set_note(note);
  return request;
}

}  // namespace scorenet
