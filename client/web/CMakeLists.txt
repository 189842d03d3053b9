# The report and the console, as strings for the command line and the server.
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
scorenet_embed(${SCORENET_GENERATED}/web_files.h kChartJs ${CHART_JS} kElementsJs elements.js
               kReportHtml report.html kReportCss report.css kReportJs report.js
               kConsoleHtml console.html kConsoleCss console.css kConsoleJs console.js kScoreFormJs score_form.js
               kAuditJs audit.js)
