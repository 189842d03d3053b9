// A form that scores one row, and draws its reasons.
"use strict";

const errorBox = (error) => withProperties(element("div", "error", error.message), { role: "alert" });

function fieldInput(field, position) {
  const isLong = field.type === "TEXT" || field.type === "BAG";
  const placeholder = { DATE: "2024-12-31", TIME: "14:30", BOOLEAN: "yes or no", BAG: '{"key": 1}' }[field.type] ?? "";
  const input = withProperties(element(isLong ? "textarea" : "input"), { placeholder, autocomplete: "off" });
  const levels = field.type === "CATEGORY" ? field.effects.map((effect) => effect.label).filter((label) => !label.startsWith("(")) : [];
  const list = withProperties(element("datalist", "", ...levels.map((level) => new Option(level))), { id: `levels-${position}` });
  if (levels.length) input.setAttribute("list", list.id);
  return { input, nodes: [element("label", isLong ? "wide" : "", field.name, input), list] };
}

// The inputs of a record or a vector, and the request's rows from what they hold. The server reads the text.
function rowInputs(info) {
  if (info.takes_vectors) {
    const input = element("textarea");
    const elements = () => input.value.replace(/[[\]]/g, " ").trim().split(/\s*,\s*|\s+/).map((text) => (text ? Number(text) : NaN));
    return { nodes: [element("label", "wide", "The vector's elements, with commas between them", input)], rows: () => ({ dense: [elements()] }) };
  }
  const used = info.fields.filter((field) => !field.left_out);
  const inputs = used.map(fieldInput);
  return {
    nodes: inputs.flatMap(({ nodes }) => nodes),
    rows: () => ({
      records: [Object.fromEntries(used.map((field, i) => [field.name, inputs[i].input.value]))],
      rows: { format: { decimal: "PROBABLY_POINT" } },
    }),
  };
}

function predictionCard(prediction) {
  const { explanation } = prediction;
  const likeliest = Object.entries(prediction.probabilities).sort((a, b) => b[1] - a[1]).slice(0, 5);
  const facts = [...likeliest.map(([name, p]) => `${name} ${percent(p)}`), prediction.points !== undefined && `${Math.round(prediction.points)} points`];
  const largest = Object.entries(explanation?.contributions ?? {}).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, 10);
  const data = largest.map(([, value]) => value);
  const drawn = largest.length && bars(`What moved the log-odds of ${explanation.class}`, largest.map(([name]) => name),
    [{ data, backgroundColor: data.map((value) => (value > 0 ? ORANGE : BLUE)) }],
    { indexAxis: "y", scales: { y: { ticks: { autoSkip: false } } } }, 40 + 20 * largest.length);
  const reasons = (explanation?.reasons ?? []).map((reason) =>
    [reason.code ? `${reason.code} ${reason.wording} (${reason.field})` : reason.field, reason.kind === "ordinary" ? reason.value : `${reason.value} (${reason.kind})`, `+${fixed(reason.contribution, 2)}`]);
  return card("",
    element("div", "figure", prediction.label ?? (prediction.labels.join(", ") || "no label")),
    element("p", "", facts.filter(Boolean).join(" · ")),
    ...prediction.warnings.map((warning) => element("div", "warning", warning)),
    drawn, reasons.length && table([`Reason for ${explanation.class}`, "Value", "Log-odds"], reasons, 2));
}

// `predict` takes a request's body, and resolves to the answer.
function scoreForm(info, predict) {
  const { nodes, rows } = rowInputs(info);
  const result = withProperties(element("div", "result", card("", element("p", "", "The score and its reasons appear here."))), { ariaLive: "polite" });
  const form = element("form", "card", element("div", "inputs", ...nodes), element("button", "primary", "Score"));
  let latest = 0;
  form.onsubmit = async (event) => {
    event.preventDefault();
    const turn = ++latest;
    const answer = await predict({ ...rows(), explain: true, back_test: true }).catch((error) => error);
    if (turn === latest) show(result, answer instanceof Error ? errorBox(answer) : predictionCard(answer.predictions[0]));
  };
  return section("Score a row", `${info.takes_vectors ? "" : "An empty field is a missing value. "}It is a trial, which is not recorded.`, grid([form, result]));
}
