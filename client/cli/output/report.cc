#include "output/report.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "web_files.h"
#include "wire/json.h"

namespace scorenet::cli {

std::string ReportPage(const v1::VersionInfo& info, const v1::Drift& drift,
                       const std::vector<v1::VersionInfo>& versions) {
  const std::string history = absl::StrJoin(
      versions, ",", [](std::string* out, const v1::VersionInfo& version) { *out += ToJson(version); });
  const std::string data =
      fmt::format(R"({{"info":{},"drift":{},"versions":[{}]}})", ToJson(info), ToJson(drift), history);
  // Without a "<", no name can close the script element. The page's script sets all of it as text.
  return absl::StrReplaceAll(kReportHtml, {{"@STYLE@", kReportCss},
                                           {"@CHART@", kChartJs},
                                           {"@ELEMENTS@", kElementsJs},
                                           {"@SCRIPT@", kReportJs},
                                           {"@DATA@", absl::StrReplaceAll(data, {{"<", "\\u003c"}})}});
}

}  // namespace scorenet::cli
