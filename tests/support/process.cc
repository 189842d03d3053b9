#include "support/process.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>

namespace scorenet {

TempFolder::TempFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "scorenet-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempFolder::Write(const std::string& name, const std::string& text) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << text;
  return path_ / name;
}

std::string Contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

Process::Process(std::vector<std::string> command, const std::string& log) {
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  const int error = posix_spawnp(&pid_, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + command[0]);
}

Process::~Process() { Stop(SIGKILL); }

void Process::Reap(int options) {
  int status = 0;
  if (exit_code_ < 0 && waitpid(pid_, &status, options) == pid_)
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool Process::HasEnded() {
  Reap(WNOHANG);
  return exit_code_ >= 0;
}

int Process::Wait() {
  while (exit_code_ < 0) Reap(0);
  return exit_code_;
}

int Process::Stop(int signal) {
  if (!HasEnded()) kill(pid_, signal);
  return Wait();
}

size_t Process::Status(const std::string& key) const {
  const std::string text = Contents("/proc/" + std::to_string(pid_) + "/status");
  return std::stoul(text.substr(text.find(key + ":") + key.size() + 1));
}

void RunCommand(const std::vector<std::string>& command) {
  const TempFolder folder;
  if (Process(command, folder / "log").Wait() != 0)
    throw std::runtime_error(command[0] + " failed: " + Contents(folder / "log"));
}

std::string FreeAddress() {
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(probe, generic, size) != 0 || getsockname(probe, generic, &size) != 0)
    throw std::runtime_error("no port is free");
  close(probe);
  return "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
}

}  // namespace scorenet
