#pragma once

#include "arguments.h"

// Each prints its result, or throws Failure.
namespace scorenet::cli {

void RunTrain(const Client& client, const Arguments& arguments);
void RunUpdate(const Client& client, const Arguments& arguments);
void RunDrift(const Client& client, const Arguments& arguments);
void RunReport(const Client& client, const Arguments& arguments);
void RunExport(const Client& client, const Arguments& arguments);
void RunImport(const Client& client, const Arguments& arguments);
void RunPredict(const Client& client, const Arguments& arguments);
void RunEvaluate(const Client& client, const Arguments& arguments);
void RunList(const Client& client, const Arguments& arguments);
void RunShow(const Client& client, const Arguments& arguments);
void RunPromote(const Client& client, const Arguments& arguments);
void RunUnalias(const Client& client, const Arguments& arguments);
void RunThreshold(const Client& client, const Arguments& arguments);
void RunPrune(const Client& client, const Arguments& arguments);
void RunBackup(const Client& client, const Arguments& arguments);
void RunDelete(const Client& client, const Arguments& arguments);
void RunHistory(const Client& client, const Arguments& arguments);
void RunRecord(const Client& client, const Arguments& arguments);
void RunDecisions(const Client& client, const Arguments& arguments);
void RunOutcomes(const Client& client, const Arguments& arguments);
void RunSplit(const Client& client, const Arguments& arguments);
void RunForget(const Client& client, const Arguments& arguments);
void RunHealth(const Client& client, const Arguments& arguments);

}  // namespace scorenet::cli
