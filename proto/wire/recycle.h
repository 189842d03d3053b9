#pragma once

namespace scorenet {

// Empties a request, but keeps the storage of a matrix or of columns, which Clear would free. Rows that are
// sent one by one are freed, as each would keep the most that it ever held.
template <typename Request>
void Recycle(Request& request) {
  if constexpr (requires { request.release_rows(); }) {
    if (request.rows().matrix().empty() && request.rows().columns().empty()) return request.Clear();
    auto* const rows = request.release_rows();
    request.Clear();
    rows->Clear();
    request.set_allocated_rows(rows);
  } else {
    request.Clear();
  }
}

}  // namespace scorenet
