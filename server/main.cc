#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <fstream>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "logging.h"
#include "options.h"
#include "server/base/machine.h"
#include "server/base/temp_file.h"
#include "server/grpc/grpc_server.h"
#include "server/grpc/settings.h"
#include "server/http/http_server.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

void AddFlags(CLI::App& app, ServerOptions& options, std::string& log_format) {
  app.set_version_flag("--version", SCORENET_VERSION);
  app.add_option("--listen", options.listen, "HOST:PORT to serve on")->capture_default_str();
  app.add_option("--http", options.http, "HOST:PORT to serve JSON and the console on");
  app.add_option("--http-hosts", options.http_hosts,
                 "Names, besides addresses and localhost, by which HTTP callers reach the server")
      ->delimiter(',');
  app.add_option("--data-dir", options.data_dir, "Folder of the SQLite database")->capture_default_str();
  app.add_option("--database", options.database,
                 "postgresql:// URL, to share models between replicas in place of --data-dir");
  app.add_option("--metrics", options.metrics, "HOST:PORT to serve Prometheus metrics and /healthz on");
  app.add_option("--health", options.health,
                 "HOST:PORT to serve only the health check on, without TLS, for probes");
  app.add_option("--threads", options.threads,
                 "Threads for serving, and as many for training (default: the CPUs)")
      ->check(CLI::Range(1, 1024));
  app.add_option("--memory-mb", options.memory_mb,
                 "Memory to plan for (default: the machine's or the container's)")
      ->check(CLI::Range(16, 1 << 30));
  app.add_option("--stop-seconds", options.stop_seconds, "Time that calls get to finish after SIGTERM")
      ->check(CLI::Range(0, 86400))
      ->capture_default_str();
  app.add_option("--stall-seconds", options.stall_seconds,
                 "Time that a stream may wait for its caller to send or read")
      ->check(CLI::Range(0.1, 1e7))
      ->capture_default_str();
  app.add_option("--reconnect-seconds", options.reconnect_seconds,
                 "Time after which a client is asked to reconnect, and so finds new replicas")
      ->check(CLI::Range(1.0, 2e6))
      ->capture_default_str();
  app.add_option("--scratch-mb", options.scratch_mb,
                 "Space in TMPDIR for the rows of trainings, and for backups")
      ->check(CLI::Range(1, 1 << 30))
      ->capture_default_str();
  app.add_option("--restore", options.restore,
                 "Put this backup (- is standard input) into an empty data folder or database, and exit");
  app.add_option("--log-format", log_format, "text or json")->check(CLI::IsMember({"text", "json"}));
  app.add_option("--tls-cert", options.tls_cert, "PEM file of the server's certificate chain");
  app.add_option("--tls-key", options.tls_key, "PEM file of its private key");
  app.add_option("--tls-client-ca", options.tls_client_ca,
                 "PEM file of the authority whose certificates clients must show");
  app.add_option("--tokens-file", options.tokens_file,
                 "File of lines `predict|admin NAME TOKEN` or `predict|admin certificate:NAME`");
  app.add_option("--admin-token", options.admin_token,
                 "A token that may do everything; best given in the environment");
  app.add_option("--predict-token", options.predict_token, "A token that may only predict");
  app.add_flag("--allow-plaintext", options.allow_plaintext, "Serve off loopback without TLS");
  app.add_flag("--allow-unauthenticated", options.allow_unauthenticated, "Serve off loopback to anyone");
  for (CLI::Option* option : app.get_options()) {
    const std::string name = option->get_lnames().front();
    if (name != "help" && name != "version")
      option->envname("SCORENET_" + absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{"-", "_"}})));
  }
}

// Newer CLI11 silently ignores an environment variable with an invalid value; this reports it.
bool HasTakenEnvironment(const CLI::App& app) {
  for (const CLI::Option* option : app.get_options()) {
    const char* value = std::getenv(option->get_envname().c_str());
    if (value == nullptr || *value == '\0' || option->count() > 0) continue;
    std::cerr << option->get_envname() << " has a value that " << option->get_name()
              << " does not take; see --help\n";
    return false;
  }
  return true;
}

absl::StatusOr<std::unique_ptr<Store>> OpenStore(const ServerOptions& options) {
  ASSIGN_OR_RETURN(sql::Connector connector, options.database.empty()
                                                 ? sql::ConnectToSqlite(options.data_dir)
                                                 : sql::ConnectToPostgres(options.database));
  return Store::Open(std::move(connector));
}

absl::Status Restore(const ServerOptions& options) {
  // A copy, since an older backup is migrated first.
  TempFile copy;
  RETURN_IF_ERROR(copy.Create());
  // Opening /dev/stdin would fail in a container, where the pipe belongs to another user.
  std::ios::sync_with_stdio(false);
  std::ifstream file;
  if (options.restore != "-") file.open(options.restore, std::ios::binary);
  if (!(std::ofstream(copy.path(), std::ios::binary)
        << (options.restore == "-" ? std::cin.rdbuf() : file.rdbuf()) << std::flush))
    return Invalid("cannot read {}, it is empty, or TMPDIR has no room for a copy", options.restore);
  ASSIGN_OR_RETURN(const std::unique_ptr<Store> store, OpenStore(options));
  return store->Restore(copy.path());
}

absl::Status ServeUntil(const sigset_t& stop_signals, const ServerOptions& options) {
  ASSIGN_OR_RETURN(Access access, AccessFor(options));
  ASSIGN_OR_RETURN(const GrpcOptions grpc_options, GrpcOptionsFor(options));
  const Machine machine = ReadMachine();
  const size_t threads = options.threads != 0 ? options.threads : machine.cpus;
  Budgets budgets(options.memory_mb != 0 ? options.memory_mb * limits::kMegabyte : machine.memory_bytes,
                  options.scratch_mb * limits::kMegabyte);

  ASSIGN_OR_RETURN(std::unique_ptr<Store> store, OpenStore(options));
  ASSIGN_OR_RETURN(const std::unique_ptr<Registry> registry,
                   Registry::Open(std::move(store), budgets.models));
  Backend backend(*registry, budgets, std::move(access), threads);
  std::unique_ptr<Listener> metrics;
  if (!options.metrics.empty()) {
    backend.metrics = Metrics::Create(backend);
    ASSIGN_OR_RETURN(metrics,
                     ServeMetrics(backend, {{.address = options.metrics, .idle_time = grpc_options.idle_time},
                                            options.http_hosts}));
  }
  std::unique_ptr<Listener> http;
  if (!options.http.empty()) {
    ASSIGN_OR_RETURN(http, ServeApi(backend, HttpOptionsFor(options, grpc_options, threads)));
    spdlog::info("the console and the JSON API are at {}://{}/", options.tls_cert.empty() ? "http" : "https",
                 http->address());
  }
  // Destroyed first, which lets the calls of both ports finish.
  ASSIGN_OR_RETURN(const std::unique_ptr<GrpcServer> server, GrpcServer::Start(backend, grpc_options));
  spdlog::info("serving {} models on {} with {} threads and {} MB, and Unicode {}",
               registry->LiveVersions().size(), server->address(), threads,
               budgets.process_bytes / limits::kMegabyte, UnicodeVersion());

  int received = 0;
  sigwait(&stop_signals, &received);
  spdlog::info("stopping");
  return absl::OkStatus();
}

int Run(const ServerOptions& options) {
  // Blocked before any thread starts, so that only sigwait sees them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  if (options.restore.empty()) pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  // A closed log pipe or a limit on file size must fail a write, and not end the server.
  for (const int ignored : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(ignored, SIG_IGN));
  umask(S_IRWXG | S_IRWXO);
  KeepFreedMemory();
  TuneGrpc();

  const absl::Status status = options.restore.empty() ? ServeUntil(stop_signals, options) : Restore(options);
  status.ok() ? spdlog::info(options.restore.empty() ? "stopped" : "restored")
              : spdlog::critical("{}", MessageOf(status));
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace scorenet

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in the flags' set-up throws.
int main(int argc, char** argv) {
  CLI::App app("Trains and serves classifiers over gRPC and HTTP.", "scorenet-server");
  scorenet::ServerOptions options;
  std::string log_format;
  scorenet::AddFlags(app, options, log_format);
  CLI11_PARSE(app, argc, argv);
  if (!scorenet::HasTakenEnvironment(app)) return 1;
  scorenet::StartLogging(log_format == "json");
  return scorenet::Run(options);
}
