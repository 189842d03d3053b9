#pragma once

#include <optional>

#include "scorenet/client.h"
#include "support/outcome.h"
#include "support/process.h"

namespace scorenet {

// The real scorenet-server, on a loopback port, with a scratch data folder. At the end it must stop cleanly,
// so a crash or a sanitizer's finding fails the test.
class TestServer {
 public:
  using Flags = std::vector<std::string>;

  // `launcher` is a command that runs the server, such as prlimit.
  explicit TestServer(Flags flags = {}, Flags launcher = {});
  ~TestServer();

  // On the same port and folder. It throws the log if the server refuses to start.
  void Start();
  void Kill();
  int Stop();

  const std::string& address() const { return address_; }
  std::string data_dir() const { return folder_ / "data"; }
  std::string log() const { return Contents(folder_ / "log"); }
  Process& process() { return *process_; }
  const Client* operator->() const { return &*client_; }

 private:
  TempFolder folder_;
  Flags flags_;
  Flags launcher_;
  std::string address_ = "127.0.0.1:0";
  std::optional<Process> process_;
  std::optional<Client> client_;
};

// What a server with these flags, and no others but a data folder, says as it refuses to start.
std::string RefusalToStart(const TestServer::Flags& flags);

}  // namespace scorenet
