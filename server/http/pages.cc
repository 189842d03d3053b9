#include "server/http/pages.h"

#include "server/http/openapi.h"
#include "web_files.h"

namespace scorenet {
namespace {

struct Page {
  std::string_view path;
  std::string_view content_type;
  const char* text;
};

constexpr std::string_view kScript = "text/javascript; charset=utf-8";
constexpr std::string_view kStyle = "text/css; charset=utf-8";
constexpr auto kPages = std::to_array<Page>({{"/", "text/html; charset=utf-8", kConsoleHtml},
                                             {"/static/audit.js", kScript, kAuditJs},
                                             {"/static/chart.js", kScript, kChartJs},
                                             {"/static/console.css", kStyle, kConsoleCss},
                                             {"/static/console.js", kScript, kConsoleJs},
                                             {"/static/elements.js", kScript, kElementsJs},
                                             {"/static/report.css", kStyle, kReportCss},
                                             {"/static/report.js", kScript, kReportJs},
                                             {"/static/score_form.js", kScript, kScoreFormJs}});

// Only the server's own files run, text can never become markup, and no other page can frame the console.
constexpr const char* kPolicy =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'\r\n";

}  // namespace

std::optional<Reply> PageAt(std::string_view path) {
  if (path == "/openapi.json") {
    static const std::string description = OpenApiDescription();
    return Reply{.body = description};
  }
  const auto* page = std::ranges::find(kPages, path, &Page::path);
  if (page == kPages.end()) return std::nullopt;
  return Reply{.content_type = page->content_type, .headers = kPolicy, .body = page->text};
}

}  // namespace scorenet
