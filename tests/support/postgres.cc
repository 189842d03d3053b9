#include "support/postgres.h"

#include <unistd.h>

#include <csignal>

#include "support/outcome.h"

namespace scorenet {
namespace {

// PostgreSQL refuses to run as root.
std::vector<std::string> Command(const std::string& program, const std::vector<std::string>& arguments) {
  std::vector<std::string> command;
  if (geteuid() == 0) command = {"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"};
  command.push_back(std::filesystem::directory_iterator("/usr/lib/postgresql")->path() / "bin" / program);
  command.append_range(arguments);
  return command;
}

}  // namespace

Postgres::Postgres() {
  if (geteuid() == 0) RunCommand({"chown", "nobody", folder_.path()});
  RunCommand(Command("initdb", {"--no-sync", "--auth=trust", "--username=scorenet", "--locale=C",
                                "--encoding=UTF8", folder_ / "data"}));
  Start();
}

void Postgres::Start() {
  process_.emplace(Command("postgres", {"-D", folder_ / "data", "-k", folder_.path(), "-c",
                                        "listen_addresses=", "-c", "fsync=off"}),
                   folder_ / "log");
  if (!Eventually([&] {
        return Contents(folder_ / "log").find("ready to accept connections") != std::string::npos;
      })) {
    throw std::runtime_error("PostgreSQL did not start: " + Contents(folder_ / "log"));
  }
}

void Postgres::Stop() {
  if (process_) process_->Stop(SIGQUIT);
}

}  // namespace scorenet
