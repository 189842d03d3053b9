// Implements sql.h on PostgreSQL, with libpq.

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <cstring>

#include "server/base/cancellation.h"
#include "server/store/sql.h"

namespace scorenet::sql {
namespace {

constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;
constexpr Oid kText = 25;

std::string FirstLine(std::string_view message) { return std::string(message.substr(0, message.find('\n'))); }

// As libpq takes them. The values point into the parameters, and into `numbers`.
struct BinaryParameters {
  explicit BinaryParameters(std::span<const Parameter> parameters) : formats(parameters.size(), 1) {
    numbers.reserve(parameters.size());
    for (const Parameter& parameter : parameters) {
      std::string_view bytes;
      if (const auto* number = std::get_if<int64_t>(&parameter)) {
        bytes = {reinterpret_cast<const char*>(&numbers.emplace_back(htobe64(*number))), sizeof(uint64_t)};
      } else {
        bytes = std::holds_alternative<Blob>(parameter) ? std::get<Blob>(parameter).bytes
                                                        : std::get<std::string_view>(parameter);
      }
      types.push_back(std::array{kBigint, kText, kBytea}[parameter.index()]);
      values.push_back(bytes.empty() ? "" : bytes.data());  // a null pointer would send NULL
      lengths.push_back(static_cast<int>(bytes.size()));
    }
  }

  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> formats;
  std::vector<uint64_t> numbers;
};

using OwnedResult = std::unique_ptr<PGresult, void (*)(PGresult*)>;

class PostgresSession : public Session {
 public:
  absl::Status Open(const std::string& url) {
    // Without the time limits, a database that has vanished would hold a call for a quarter of an hour. The
    // URL comes last, so that what it says wins.
    const std::array<const char*, 9> keys = {
        "fallback_application_name", "connect_timeout",  "keepalives_idle",
        "keepalives_interval",       "keepalives_count", "tcp_user_timeout",
        "target_session_attrs",      "dbname",           nullptr};
    const std::array<const char*, 9> values = {"scorenet", "3",          "3",         "1",    "3",
                                               "6000",     "read-write", url.c_str(), nullptr};
    connection_.reset(PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1));
    if (PQstatus(connection_.get()) != CONNECTION_OK || PQsetnonblocking(connection_.get(), 1) != 0)
      return Failure(nullptr);
    PQsetNoticeProcessor(connection_.get(), [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
    return absl::OkStatus();
  }

  // Settings last only for the transaction, as a pooler such as PgBouncer lends the session to others
  // afterwards.
  absl::Status Begin(bool is_snapshot) override {
    RETURN_IF_ERROR(
        Do(is_snapshot ? "BEGIN ISOLATION LEVEL REPEATABLE READ" : "BEGIN ISOLATION LEVEL READ COMMITTED"));
    // A replica that freezes in a transaction must not hold the others' changes up for good.
    return Do("SET LOCAL idle_in_transaction_session_timeout = '30s'");
  }

  absl::StatusOr<Result> Execute(const char* statement, std::span<const Parameter> parameters) override {
    if (is_abandoned_) return absl::UnavailableError("the database session was abandoned");
    const BinaryParameters binary(parameters);
    if (PQsendQueryParams(connection_.get(), statement, static_cast<int>(parameters.size()),
                          binary.types.data(), binary.values.data(), binary.lengths.data(),
                          binary.formats.data(), /*resultFormat=*/1) == 0) {
      return Failure(nullptr);
    }
    ASSIGN_OR_RETURN(const OwnedResult result, ResultOfStatement());
    return ReadRows(result.get());
  }

  // In a pipeline, so that no run waits for the one before.
  absl::StatusOr<std::vector<size_t>> ExecuteMany(const char* statement,
                                                  std::span<const Parameter> parameters,
                                                  size_t width) override {
    if (is_abandoned_) return absl::UnavailableError("the database session was abandoned");
    if (parameters.empty()) return std::vector<size_t>();
    PGconn* const connection = connection_.get();
    const BinaryParameters binary(parameters);
    // A failure leaves results unread.
    is_abandoned_ = true;
    bool is_sent =
        PQenterPipelineMode(connection) == 1 &&
        PQsendPrepare(connection, "", statement, static_cast<int>(width), binary.types.data()) == 1;
    for (size_t at = 0; is_sent && at < parameters.size(); at += width)
      is_sent = PQsendQueryPrepared(connection, "", static_cast<int>(width), &binary.values[at],
                                    &binary.lengths[at], binary.formats.data(), 1) == 1;
    if (!is_sent || PQpipelineSync(connection) == 0) return Failure(nullptr);
    RETURN_IF_ERROR(ResultOfStatement().status());
    std::vector<size_t> changed(parameters.size() / width);
    for (size_t& count : changed) {
      ASSIGN_OR_RETURN(const OwnedResult result, ResultOfStatement());
      count = std::strtoull(PQcmdTuples(result.get()), nullptr, 10);
    }
    RETURN_IF_ERROR(AwaitResult());
    PQclear(PQgetResult(connection));
    if (PQexitPipelineMode(connection) == 0) return Failure(nullptr);
    is_abandoned_ = false;
    return changed;
  }

  // Read twice: a closing server first sends a notice, and only the second read sees the end of the stream.
  bool IsOpen() override {
    return !is_abandoned_ && PQconsumeInput(connection_.get()) != 0 && PQconsumeInput(connection_.get()) != 0;
  }

 private:
  absl::StatusOr<OwnedResult> ResultOfStatement() {
    OwnedResult result(nullptr, PQclear);
    while (true) {
      const absl::Status awaited = AwaitResult();
      is_abandoned_ = is_abandoned_ || !awaited.ok();
      RETURN_IF_ERROR(awaited);
      PGresult* next = PQgetResult(connection_.get());
      if (next == nullptr) break;
      result.reset(next);
    }
    const ExecStatusType status = PQresultStatus(result.get());
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) return Failure(result.get());
    return result;
  }

  // libpq itself would wait for good on a database that is frozen while its machine still answers.
  absl::Status AwaitResult() {
    // Longer than idle_in_transaction_session_timeout, which frees a frozen replica's locks.
    constexpr int kSilenceSeconds = 40;
    for (int unsent = 0; (unsent = PQflush(connection_.get())) != 0 || PQisBusy(connection_.get()) != 0;) {
      pollfd socket{PQsocket(connection_.get()),
                    static_cast<int16_t>(unsent > 0 ? POLLIN | POLLOUT : POLLIN)};
      for (auto silence = kCancellationPeriod;
           unsent >= 0 && poll(&socket, 1, kCancellationPeriod.count()) == 0;
           silence += kCancellationPeriod) {
        RETURN_IF_ERROR(CancellationScope::Check());
        if (silence >= std::chrono::seconds(kSilenceSeconds))
          return Error(absl::StatusCode::kUnavailable, "the database has not answered for {} seconds",
                       kSilenceSeconds);
      }
      if (unsent < 0 || PQconsumeInput(connection_.get()) == 0) return Failure(nullptr);
    }
    return absl::OkStatus();
  }

  static Result ReadRows(const PGresult* result) {
    Result rows(PQntuples(result), std::vector<Value>(PQnfields(result)));
    for (int row = 0; row < PQntuples(result); ++row) {
      for (int column = 0; column < PQnfields(result); ++column) {
        const std::string_view bytes(PQgetvalue(result, row, column), PQgetlength(result, row, column));
        if (PQftype(result, column) != kBigint) {
          rows[row][column].bytes = bytes;
          continue;
        }
        uint64_t number = 0;
        for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
        rows[row][column].number = static_cast<int64_t>(number);
      }
    }
    return rows;
  }

  absl::Status Failure(const PGresult* result) const {
    const char* state = result != nullptr ? PQresultErrorField(result, PG_DIAG_SQLSTATE) : nullptr;
    const bool is_full = state != nullptr && std::string_view(state) == "53100";
    return Error(is_full ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kUnavailable,
                 "the database failed: {}", FirstLine(PQerrorMessage(connection_.get())));
  }

  // Whether a statement was left without its result.
  bool is_abandoned_ = false;
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQfinish};
};

}  // namespace

absl::StatusOr<Connector> ConnectToPostgres(const std::string& url) {
  // libpq's own complaint would quote the URL, password and all.
  PQconninfoOption* options = url.starts_with("postgres") ? PQconninfoParse(url.c_str(), nullptr) : nullptr;
  bool is_valid = options != nullptr;
  // A "/" or "@" in a password puts the rest of it where a failure to connect would quote it.
  for (const PQconninfoOption* option = options; is_valid && option->keyword != nullptr; ++option) {
    const std::string_view key = option->keyword;
    is_valid = (key != "host" && key != "port" && key != "dbname") || option->val == nullptr ||
               std::strchr(option->val + (*option->val == '@' ? 1 : 0), '@') == nullptr;
  }
  PQconninfoFree(options);
  if (!is_valid)
    return Invalid(
        "the database must be a URL such as postgresql://user:password@host/database, with any / or @ in the "
        "password percent-encoded");
  return Connector([url]() -> absl::StatusOr<std::unique_ptr<Session>> {
    auto session = std::make_unique<PostgresSession>();
    RETURN_IF_ERROR(session->Open(url));
    return session;
  });
}

}  // namespace scorenet::sql
