// The console's pages: #/ lists the models, #/NAME or #/NAME@3 shows a version, and #/NAME/audit the history and the decisions.
"use strict";

const main = document.querySelector("main");
const byId = (id) => document.getElementById(id);
const link = (text, reference) => withProperties(element("a", "", text), { href: `#/${reference}` });
const button = (text, onclick) => withProperties(element("button", "", text), { type: "button", onclick });

// Resolves to whether the user accepted.
function ask(question, action, wantsToken = false) {
  const dialog = document.querySelector("dialog");
  byId("question").textContent = question;
  byId("accept").textContent = action;
  byId("token-label").hidden = !wantsToken;
  byId("token").value = "";
  dialog.returnValue = "";
  dialog.querySelector("form").onsubmit = (event) => {
    event.preventDefault();
    dialog.close("accepted");
  };
  byId("cancel").onclick = () => dialog.close();
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "accepted"), { once: true }));
}

// The token lasts as long as the tab. A call that needs one, or a stronger one, asks for it and tries again.
async function call(path, body) {
  for (;;) {
    const token = sessionStorage.getItem("token");
    byId("sign-out").hidden = !token;
    const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...(body && { "Content-Type": "application/json" }) };
    const response = await fetch(`v1/${path}`, { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    const isLines = response.headers.get("Content-Type") === "application/jsonl";
    const answer = isLines ? text.split("\n").filter(Boolean).map((each) => JSON.parse(each)) : JSON.parse(text);
    if (response.ok) return answer;
    const question = { 401: token ? "The server does not know that token." : "This server needs a token.", 403: "This needs an admin's token." }[response.status];
    if (!question || !(await ask(question, "Use this token", true))) throw Object.assign(new Error(answer.error), { code: answer.code });
    sessionStorage.setItem("token", byId("token").value.replace(/[^!-~]/g, ""));
  }
}

async function allPages(path, key) {
  const items = [];
  let token = "";
  do {
    const page = await call(`${path}?page_size=1000&page_token=${encodeURIComponent(token)}`);
    items.push(...page[key]);
    token = page.next_page_token;
  } while (token);
  return items;
}

async function modelsPage() {
  const models = await allPages("models", "models");
  const rows = models.map(({ name, aliases, versions }) =>
    [link(name, name), Object.entries(aliases).map(([alias, version]) => `${alias}: ${version}`).join(", "), count(versions)]);
  return () => {
    document.title = "Scorenet";
    return [element("h1", "", "Models"), element("p", "", rows.length ? "" : "There are none yet. Train one with scorenet train NAME FILE --label COLUMN."),
      rows.length && card("", table(["Model", "Aliases", "Versions"], rows, 2))];
  };
}

// The alias moves only from the version that the page showed as live.
async function promote(name, version, live) {
  if (!(await ask(`Make version ${version} of ${name} live${live ? `, in place of version ${live}` : ""}?`, "Make it live"))) return;
  const move = (force) => call(`models/${name}@${version}:promote`, { expected_version: live, force });
  try {
    await move(false).catch(async (error) => {
      if (error.code !== "FAILED_PRECONDITION") throw error;
      if (await ask(error.message.replace(/ To promote it anyway.*/, ""), "Make it live anyway")) await move(true);
    });
    await navigate();
  } catch (error) {
    await navigate();
    main.prepend(errorBox(error));
  }
}

async function versionPage(reference) {
  const [name, chosen] = reference.split("@").map(encodeURIComponent);
  const versions = await allPages(`models/${name}/versions`, "versions");
  const live = versions.find((v) => v.aliases.includes("live"))?.version ?? 0;
  const info = await call(`models/${name}@${chosen ?? (live || versions[0].version)}`);
  const path = `models/${name}@${info.version}`;
  const drift = await call(`${path}/drift`);
  const policy = await call(`models/${name}/policy`);
  const actions = ({ version }) => element("span", "", version !== info.version && link(`Open ${version}`, `${name}@${version}`),
    version !== live && button(`${version < live ? "Roll back to" : "Promote"} ${version}`, () => promote(name, version, live)));
  return () => [heading(info), element("p", "", `${policyText(policy)} `, link("History and decisions", `${name}/audit`)),
    scoreForm(info, (body) => call(`${path}:predict`, body)), versionTable(versions, actions), ...reportSections(info, drift)];
}

async function auditPage(name) {
  const path = `models/${encodeURIComponent(name)}`;
  const changes = await allPages(`${path}/history`, "changes");
  // The history outlives the model.
  const policy = await call(`${path}/policy`).catch((error) => (error.code === "NOT_FOUND" ? null : Promise.reject(error)));
  return () => {
    document.title = `${name}: history and decisions`;
    return [element("h1", "", document.title), element("p", "", ...(policy ? [`${policyText(policy)} `, link("Versions", name)] : ["The model has been deleted."])),
      ...(policy?.id_field ? decisionSections((rest, body) => call(path + rest, body)) : []), historySection(changes)];
  };
}

// A page fetches first and is built afterwards, so that one which the user has left draws nothing.
let visits = 0;
async function navigate() {
  const visit = ++visits;
  const [reference, page] = location.hash.slice(2).replace("%40", "@").split("/");
  try {
    const build = await (page ? auditPage(reference) : reference ? versionPage(reference) : modelsPage());
    if (visit === visits) show(main, ...build());
  } catch (error) {
    charts.length = 0;
    if (visit === visits) show(main, errorBox(error), button("Try again", navigate));
  }
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

byId("sign-out").onclick = () => {
  sessionStorage.removeItem("token");
  location.reload();
};
addEventListener("hashchange", navigate);
navigate();
