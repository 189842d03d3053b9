// The sections of a version's report.
"use strict";

// With fewer rows, chance alone gives a stability index near the usual limits.
const LEAST_DRIFT_ROWS = 200;

function heading(info) {
  const { training } = info;
  const shape = [
    training.hidden.length && `${training.members} × hidden layers ${training.hidden.join("-")}`,
    training.trees && `${count(training.trees)} trees`,
  ].filter(Boolean).join(", ") || "linear";
  const facts = [
    `${info.origin.toLowerCase()} ${time(info.create_time)} on ${count(training.rows)} rows`,
    info.aliases.length ? `serving as ${info.aliases.join(", ")}` : "no alias",
    `${shape}, ${count(training.parameters)} weights`,
    info.threshold !== undefined && `threshold ${fixed(info.threshold, 4)}`,
  ];
  document.title = `${info.model}, version ${info.version}`;
  return element("header", "", element("h1", "", document.title), element("p", "", facts.filter(Boolean).join(" · ")),
    ...info.notes.map((note) => element("p", "", note)),
    ...info.warnings.map((warning) => element("div", "warning", warning)));
}

function measures(info, focus) {
  const { evaluation } = info;
  if (!evaluation) return section("Performance", "This correction has no metrics of its own. Compare it with its parent by scorenet evaluate --against.");
  const figures = [
    ["ROC AUC", fixed(evaluation.roc_auc)],
    ...(focus ? [["Gini", fixed(focus.gini)], ["KS", fixed(focus.ks)]] : [["Macro F1", fixed(evaluation.macro_f1)]]),
    ["Log loss", fixed(evaluation.log_loss)],
    ["Brier score", fixed(evaluation.brier_score)],
    ["Calibration error", percent(evaluation.calibration_error)],
    ["Accuracy", percent(evaluation.accuracy)],
  ];
  const source = info.validated ? "validation rows" : "rows that the measured networks did not train on";
  const corrected = info.origin === "UPDATED" && !info.validated ? " They are the update's rows, not the first training's." : "";
  return section("Performance", `Measured on ${count(evaluation.rows)} ${source}.${corrected}`,
    grid(figures.map(([name, value]) => card("", element("div", "figure", value), element("div", "caption", name))), "figures"));
}

function learningCurve(info) {
  const curve = info.training.learning_curve;
  const points = (key) => curve.map((epoch, i) => ({ x: i + 1, y: epoch[key] }));
  return curve.length > 1 && lines("Learning curve", axis("Epoch", { min: 1, max: curve.length }), axis("Loss"),
    [line("Training", points("training"), GREY), line("Held out", points("held_out"), BLUE)]);
}

function curves(info, tabled) {
  if (!tabled.length) return grid([learningCurve(info)]);
  const color = (i) => (tabled.length === 1 ? BLUE : `hsl(${212 + (360 * i) / tabled.length}, 60%, 45%)`);
  const unit = { min: 0, max: 1 };
  const roc = (c) => [{ x: 0, y: 0 }, ...c.curve.map((cut) => ({ x: cut.false_positive_rate, y: cut.recall }))];
  const calibration = (c) => c.deciles.map((band) => ({ x: band.predicted_rate, y: band.actual_rate }));
  const top = Math.max(...tabled.flatMap(calibration).flatMap(({ x, y }) => [x, y]));
  return grid([
    lines("ROC curve", axis("False positive rate", unit), axis("Recall", unit),
      [...tabled.map((c, i) => line(short(c.name), roc(c), color(i))), diagonal("Chance", 1)]),
    lines("Calibration by decile", axis("Predicted rate"), axis("Actual rate"),
      [...tabled.map((c, i) => line(short(c.name), calibration(c), color(i), { pointRadius: 3 })), diagonal("Ideal", top)]),
    learningCurve(info),
  ]);
}

function bands(focus) {
  const deciles = focus.deciles.map((b) => [`${fixed(b.low)} to ${fixed(b.high)}`, count(b.rows),
    ...[b.predicted_rate, b.actual_rate, b.captured].map(percent)]);
  const cutOffs = focus.cut_offs.filter((c) => c.selection_rate > 0 && c.selection_rate < 1).map((c) =>
    [fixed(c.threshold, 2), ...[c.selection_rate, c.precision, c.recall, c.false_positive_rate].map(percent)]);
  return grid([
    card(`Deciles of p(${focus.name})`, table(["Probability", "Rows", "Predicted", "Actual", "Captured"], deciles)),
    card("Cut-offs", table(["From", "Flagged", "Precision", "Recall", "False alarms"], cutOffs)),
  ]);
}

function classes(evaluation) {
  const names = evaluation.classes.map((c) => c.name);
  const rows = evaluation.classes.slice(0, 100).map((c) =>
    [c.name, count(c.support), ...[c.precision, c.recall, c.f1, c.pr_auc].map((value) => fixed(value))]);
  const confusion = evaluation.confusion.map((row, i) => [names[i], ...row.predicted.map(count)]);
  return grid([
    card("By class", table(["Class", "Rows", "Precision", "Recall", "F1", "PR AUC"], rows)),
    confusion.length && card("Confusion matrix", table(["Actual ↓  Given →", ...names], confusion)),
  ]);
}

function parts(info) {
  const rows = info.training.parts.map((part) =>
    [part.name, part.weight ? fixed(part.weight) : "left out", part.held_out_loss === undefined ? "" : fixed(part.held_out_loss)]);
  return rows.length > 1 && section("Parts", "The score is a weighted sum of these. A part that did not help on held-out rows is left out.",
    card("Weights", table(["Part", "Weight", "Held-out log loss alone"], rows)));
}

function valuesOf(field) {
  const day = (days) => new Date(days * 864e5).toISOString().slice(0, 10);
  if (field.left_out) return `left out: ${field.left_out}`;
  if (field.min === undefined) return `${count(field.levels)} ${{ TEXT: "n-grams", BAG: "keys" }[field.type] ?? "levels"}`;
  const clock = (hours) => new Date(hours * 36e5).toISOString().slice(11, 16);
  if (field.type === "TIME") return `${clock(field.min)} to ${clock(field.max)}`;
  return field.type === "DATE" ? `${day(field.min)} to ${day(field.max)}` : `${field.min} to ${field.max} ${field.unit}`;
}

function fields(info) {
  const ranked = [...info.fields].sort((a, b) => b.importance - a.importance);
  const top = ranked.filter((field) => field.importance > 0).slice(0, 20);
  const importance = bars("Importance", top.map((f) => f.name), [{ data: top.map((f) => f.importance), backgroundColor: BLUE }],
    { indexAxis: "y", scales: { x: axis("Mean size of the contribution, in log-odds"), y: { ticks: { autoSkip: false } } } },
    70 + 27 * top.length);
  const list = ranked.map((f) => [f.name, f.left_out ? "" : f.type.toLowerCase(), valuesOf(f), f.left_out ? "" : percent(f.missing_rate)]);
  const effects = top.filter((field) => field.effects.length > 1).slice(0, 9).map((field) => {
    const hasOrder = field.type !== "CATEGORY" || Object.keys(info.settings.orders).some((name) => name.toLowerCase() === field.name.toLowerCase());
    const shown = hasOrder ? field.effects : [...field.effects].sort((a, b) => a.contribution - b.contribution);
    const data = shown.map((effect) => effect.contribution);
    return bars(field.name, shown.map((effect) => effect.label),
      [{ data, backgroundColor: data.map((value) => (value > 0 ? ORANGE : BLUE)) }],
      { scales: { x: { ticks: { autoSkip: false, font: { size: 10 } }, grid: { display: false } } } }, 200);
  });
  const lead = effects.length ? ` Orange bars raise the log-odds of ${info.effect_class} above the average row's, and blue ones lower it.` : "";
  return section("Fields", `What the score rests on.${lead}`,
    grid([importance, !info.takes_vectors && card("As training found them", table(["Field", "Type", "Values", "Missing"], list, 3))]),
    grid(effects, "many"));
}

function verdict(field) {
  if (Number(field.rows) < LEAST_DRIFT_ROWS) return "too few rows";
  if (field.psi >= 0.25) return element("span", "shifted", "shifted");
  return field.psi >= 0.1 ? element("span", "watch", "watch") : "stable";
}

function traffic(drift) {
  if (!Number(drift.rows)) return section("Drift", `This version scored no rows in the last ${drift.hours} hours.`);
  const worst = [...drift.fields].sort((a, b) => b.psi - a.psi);
  const rows = [drift.score, ...worst.slice(0, 30)].map((f) =>
    [f.name, verdict(f), fixed(f.psi), percent(f.missing_rate), percent(f.training_missing_rate), percent(f.unseen_rate)]);
  const shares = (f) => bars(f.name, f.bands.map((band) => band.label), [
    { label: "Training, %", data: f.bands.map((band) => 100 * band.training), backgroundColor: GREY },
    { label: "Recent, %", data: f.bands.map((band) => 100 * band.recent), backgroundColor: BLUE },
  ]);
  return section("Drift",
    `${count(drift.rows)} rows in the last ${drift.hours} hours, against training. A population stability index (PSI) from 0.1 is worth watching, and from 0.25 a shift.`,
    grid([drift.score, ...worst.slice(0, 2)].map(shares)),
    card("", table(["", "Verdict", "PSI", "Missing", "Missing in training", "Unseen"], rows, 2)));
}

// `actions`, if given, makes the last cell of each version's row.
function versionTable(versions, actions) {
  const head = ["Version", "Aliases", "Made", "How", "From", "Rows", "Log loss", "ROC AUC", ...(actions ? ["Actions"] : [])];
  const rows = versions.map((v) => [`${v.version}`, v.aliases.join(", "), time(v.create_time), v.origin.toLowerCase(),
    v.source || (v.parent ? `${v.parent}` : ""), count(v.training?.rows ?? 0), fixed(v.evaluation?.log_loss), fixed(v.evaluation?.roc_auc),
    ...(actions ? [actions(v)] : [])]);
  return section("Versions", "Each version was measured on its own rows, so compare two with scorenet evaluate --against.",
    card("", table(head, rows, 5)));
}

function settings(info) {
  const isSet = (value) => typeof value !== "object" || Object.keys(value).length > 0;
  const rows = Object.entries(info.settings).filter(([name, value]) => isSet(value) || name === "hidden")
    .map(([name, value]) => [name, typeof value === "object" ? JSON.stringify(value) : `${value}`]);
  return section("Settings", "As they were given or inherited.",
    card("", table(["Setting", "Value"], [...rows, ["data fingerprint", info.training.fingerprint]], 2)));
}

function reportSections(info, drift) {
  // A correction has no measures of its own.
  const { evaluation } = info;
  // Of two classes with no positive one, the tables of the rarer say all that the other's do.
  let tabled = evaluation?.classes.filter((c) => c.deciles.length) ?? [];
  if (tabled.length === 2 && !info.multi_label) tabled = [tabled[0].support < tabled[1].support ? tabled[0] : tabled[1]];
  const focus = tabled.length === 1 && tabled[0];
  return [measures(info, focus), curves(info, tabled), focus && bands(focus), evaluation && classes(evaluation), parts(info), fields(info),
    traffic(drift), settings(info)];
}
