#include "support/test_server.h"

#include <csignal>

namespace scorenet {
namespace {

// The variable lets these tests try a server of another build.
const char* ServerPath() {
  const char* other = std::getenv("SCORENET_TEST_SERVER");  // NOLINT(concurrency-mt-unsafe)
  return other != nullptr ? other : SCORENET_BIN "/scorenet-server";
}

}  // namespace

TestServer::TestServer(Flags flags, Flags launcher)
    : flags_(std::move(flags)), launcher_(std::move(launcher)) {
  Start();
}

TestServer::~TestServer() {
  client_.reset();
  if (process_) {
    EXPECT_EQ(Stop(), 0) << log();
  }
}

void TestServer::Start() {
  Flags command = launcher_;
  command.insert(command.end(), {ServerPath(), "--listen", address_, "--data-dir", data_dir()});
  command.append_range(flags_);
  process_.emplace(command, folder_ / "log");
  const auto is_ready = [&] { return log().contains(" threads and "); };
  if (!Eventually([&] { return is_ready() || process_->HasEnded(); }) || !is_ready())
    throw std::runtime_error(log());
  const std::string text = log();
  const size_t start = text.find(" models on ") + sizeof(" models on");
  address_ = text.substr(start, text.find(' ', start) - start);
  client_.emplace(address_);
}

void TestServer::Kill() { process_.reset(); }

int TestServer::Stop() {
  const int exit_code = process_->Stop(SIGTERM);
  process_.reset();
  return exit_code;
}

std::string RefusalToStart(const TestServer::Flags& flags) {
  const TempFolder folder;
  TestServer::Flags command = {"env", "SCORENET_DATA_DIR=" + folder / "data", ServerPath()};
  command.append_range(flags);
  Process process(command, folder / "log");
  Eventually(
      [&] { return process.HasEnded() || Contents(folder / "log").find("serving") != std::string::npos; });
  return process.HasEnded() && process.Wait() == 1 ? Contents(folder / "log") : "it started";
}

}  // namespace scorenet
