// What the report and the console are built from: numbers as text, cards, tables and charts.
"use strict";

const [BLUE, ORANGE, GREY] = ["#2563b0", "#d9701f", "#9aa4b2"];

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.plugins.legend.labels.boxWidth = 12;

const fixed = (value, digits = 3) => (typeof value === "number" ? value.toFixed(digits) : "–");
const percent = (share) => (typeof share === "number" ? `${(100 * share).toFixed(1)}%` : "–");
const count = (value) => Math.round(Number(value)).toLocaleString("en-US");
const time = (stamp) => (stamp ? `${stamp.slice(0, 16).replace("T", " ")} UTC` : "–");
const short = (text) => (text.length > 24 ? `${text.slice(0, 23)}…` : text);

// Strings become text nodes, so nothing that a user named is ever read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child));
  return node;
}

const withProperties = (node, properties) => Object.assign(node, properties);

const card = (title, ...body) => element("div", "card", title && element("h3", "", title), ...body);
const grid = (cards, kind = "") => element("div", `grid ${kind}`, ...cards);
const section = (title, lead, ...body) =>
  element("section", "", element("h2", "", title), element("p", "", lead), ...body);

function table(head, rows, textColumns = 1) {
  const row = (tag, cells) =>
    element("tr", "", ...cells.map((cell, i) => element(tag, i < textColumns ? "text" : "", cell)));
  return element("table", "", row("th", head), ...rows.map((cells) => row("td", cells)));
}

// A chart takes its size from the page, so it is drawn once the page stands.
const charts = [];
function plot(title, config, height = 240) {
  const canvas = element("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", title);
  const frame = element("div", "plot", canvas);
  frame.style.height = `${height}px`;
  charts.push(() => new Chart(canvas, config));
  return card(title, frame);
}

function show(container, ...nodes) {
  for (const canvas of container.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
  container.replaceChildren(...nodes.filter(Boolean));
  for (const draw of charts.splice(0)) draw();
  document.body.dataset.charts = Object.keys(Chart.instances).length;
}

const axis = (text, more) => ({ title: { display: true, text }, ...more });
const line = (label, data, color, more) => ({
  label, data, showLine: true, borderColor: color, backgroundColor: color, borderWidth: 2, pointRadius: 0, ...more,
});
const diagonal = (label, end) =>
  line(label, [{ x: 0, y: 0 }, { x: end, y: end }], GREY, { borderDash: [4, 4], borderWidth: 1 });
const lines = (title, x, y, datasets) => plot(title, { type: "scatter", data: { datasets }, options: { scales: { x, y } } });

function bars(title, labels, datasets, options, height) {
  const plugins = { legend: { display: datasets.length > 1 } };
  return plot(title, { type: "bar", data: { labels: labels.map(short), datasets }, options: { plugins, ...options } }, height);
}
