#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace scorenet {

// Removed with all that it holds.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ / name; }
  // Makes the folders on the way, and returns the file's path.
  std::string Write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path path_;
};

std::string Contents(const std::string& path);

// A child whose output goes to a file. It is killed at the latest when this is destroyed.
class Process {
 public:
  Process(std::vector<std::string> command, const std::string& log);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }
  bool HasEnded();
  // Both return the exit code, or 128 plus the signal.
  int Wait();
  int Stop(int signal);
  // A figure of /proc/PID/status, such as "Threads" or, in kB, "VmRSS".
  size_t Status(const std::string& key) const;

 private:
  void Reap(int options);

  pid_t pid_ = 0;
  int exit_code_ = -1;
};

// Throws, with its output, unless the command succeeds.
void RunCommand(const std::vector<std::string>& command);

// Such as "127.0.0.1:40123", on which nothing listened a moment ago.
std::string FreeAddress();

}  // namespace scorenet
