// What only an admin sees of a model: its history, its recorded decisions and how they turned out.
"use strict";

function policyText({ records, id_field, keep_days, challenger, share }) {
  const recording = records ? `Decisions are recorded by ${id_field}, and kept ${keep_days ? `for ${keep_days} days` : "until they are erased"}.` : "Decisions are not recorded.";
  const split = share ? `Version ${challenger} answers ${+(100 * share).toFixed(4)}% of the ids.` : `Version ${challenger} shadows the live one.`;
  return `${recording} ${challenger ? split : "There is no challenger."}`;
}

function historySection(changes) {
  const rows = changes.map((change) => [time(change.time), change.action, change.what, change.who, change.note]);
  return section("History", rows.length ? "Newest first." : "No changes are on record.", rows.length && card("", table(["When", "Change", "What", "Who", "Note"], rows, 5)));
}

function cohortTable(title, cohorts) {
  const rows = cohorts.map(({ value, evaluation: e }) => [value, count(e.rows + e.unlabelled_rows), percent(e.unlabelled_rows / (e.rows + e.unlabelled_rows)),
    fixed(e.roc_auc), fixed(e.rows ? e.log_loss : undefined)]);
  return card(`By ${title.toLowerCase()}`, table([title, "Decisions", "No outcome", "ROC AUC", "Log loss"], rows));
}

function performanceCards({ recorded }) {
  const months = recorded.by_month.filter((month) => month.evaluation.rows);
  const series = (label, key, color) => line(label, months.map((month) => month.evaluation[key]), color, { pointRadius: 3 });
  const interval = (d) => (d ? `${fixed(d.value, 4)} (${fixed(d.low, 4)} to ${fixed(d.high, 4)})` : "–");
  const shadows = recorded.shadows.map(({ version, evaluation, comparison }) => [`${version}`, count(evaluation.rows), interval(comparison.log_loss), interval(comparison.roc_auc)]);
  return [
    element("p", "", `${percent(recorded.share_without_outcome)} of the decisions have no outcome, so these metrics do not speak for them.`),
    grid([
      months.length && plot("Month by month", { type: "line", data: { labels: months.map((month) => month.value), datasets: [series("ROC AUC", "roc_auc", BLUE), series("Log loss", "log_loss", ORANGE)] } }),
      cohortTable("Month", recorded.by_month),
    ]),
    grid([cohortTable("Version", recorded.by_version),
      shadows.length && card("Shadows less the scores given, with 95% intervals", table(["Version", "Decisions", "Log loss", "ROC AUC"], shadows))]),
  ];
}

function decisionCards(decision) {
  const fields = Object.entries(decision.row).map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]);
  const outcome = decision.outcome === null ? "no outcome yet" : `outcome ${decision.outcome}`;
  return grid([card(`${time(decision.time)} · version ${decision.version} · ${outcome}`, table(["Field", "Value"], fields.slice(0, 200), 2)), predictionCard(decision)]);
}

// A form, and a place for what `load` resolves to: a function that builds it.
function loader(load, ...controls) {
  const result = withProperties(element("div", "result"), { ariaLive: "polite" });
  const form = element("form", "buttons", ...controls);
  let latest = 0;
  form.onsubmit = async (event) => {
    event.preventDefault();
    const turn = ++latest;
    show(result, element("p", "", "Loading…"));
    const build = await load().catch((error) => () => [errorBox(error)]);
    if (turn === latest) show(result, ...build());
  };
  return element("div", "", form, result);
}

// `call` takes what follows the model's name in a path.
function decisionSections(call) {
  const id = withProperties(element("input"), { required: true, autocomplete: "off" });
  const find = async () => {
    const decisions = await call(`/decisions?id=${encodeURIComponent(id.value)}`);
    return () => (decisions.length ? decisions.slice(-20).reverse().map(decisionCards) : [element("p", "", "That id has no recorded decision.")]);
  };
  const measure = async () => {
    const answer = await call(":evaluate", { recorded: true });
    return () => performanceCards(answer);
  };
  return [
    section("Find a decision", "What was decided, by which version, and why. The newest is first.", loader(find, element("label", "", "Id", id), element("button", "primary", "Find"))),
    section("Performance in service", "The scores that were really given, against their outcomes. This reads every decision.", loader(measure, element("button", "primary", "Measure"))),
  ];
}
