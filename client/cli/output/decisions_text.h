#pragma once

#include <span>
#include <string>

#include "scorenet/v1/decisions.pb.h"

// History, policies and decisions, for people to read.
namespace scorenet::cli {

std::string DescribeHistory(std::span<const v1::Change> changes);
std::string DescribePolicy(const std::string& name, const v1::Policy& policy);

// One line.
std::string DecisionHeadline(const v1::Decision& decision);
// That line, the reasons and the row.
std::string DescribeDecision(const v1::Decision& decision);

}  // namespace scorenet::cli
