#pragma once

#include <map>
#include <string>
#include <vector>

namespace scorenet::fuzz {

// A parser, and what is done with its result. It aborts if anything is amiss.
struct Target {
  void (*run)(std::string_view input);
  // Valid inputs, to start from.
  std::vector<std::string> seeds;
};

using Targets = std::map<std::string, Target>;

void AddTextTargets(Targets& targets);
void AddMessageTargets(Targets& targets);
void AddEncoderTargets(Targets& targets);

inline Targets AllTargets() {
  Targets targets;
  AddTextTargets(targets);
  AddMessageTargets(targets);
  AddEncoderTargets(targets);
  return targets;
}

inline void Require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace scorenet::fuzz
