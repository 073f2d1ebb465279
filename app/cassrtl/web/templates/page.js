"use strict";
const token = new URLSearchParams(location.search).get("token");
const $ = id => document.getElementById(id);
const ROLES = {testbenches: "testbench", reference: "reference design", with_files: "my own module", data: "include or data"};
let following = null;

// Text from a spec, a model or a testbench only ever becomes text nodes.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
const marked = word => make("span", {className: word}, word);

function fill(id, headings, rows, otherwise = "") {
  const row = (tag, cells) => make("tr", {}, ...cells.map(cell => make(tag, {}, cell ?? "")));
  $(id).replaceChildren(...(rows.length ? [...(headings ? [row("th", headings)] : []), ...rows.map(cells => row("td", cells))] : [row("th", [otherwise])]));
}

async function call(path, options = {}) {
  const headers = {Authorization: `Bearer ${token}`, "Content-Type": "application/json"};
  const response = await fetch(`/api/${path}`, {...options, headers});
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}
const get = async (path, options) => (await call(path, options)).json();

const guarded = action => async event => {
  $("trouble").textContent = "";
  try {
    await action(event);
  } catch (error) {
    const lost = error instanceof TypeError ? "The server does not answer. Its jobs go on when it is started again." : "";
    if (error.name !== "AbortError") $("trouble").textContent = lost || error.message;
  }
};

function addUpload(role, name, text) {
  const roles = make("select", {ariaLabel: "Role"}, ...Object.entries(ROLES).map(([value, label]) => new Option(label, value)));
  roles.value = role;
  const remove = make("button", {onclick: () => upload.remove()}, "Remove");
  const area = make("textarea", {value: text, rows: 8, spellcheck: false, ariaLabel: "File text"});
  const named = make("input", {value: name, size: 16, ariaLabel: "File name"});
  const upload = make("div", {}, make("div", {className: "row"}, named, roles, remove), area);
  area.oninput = () => {
    if (named.value === "tb.sv" && /^\s*(import|from) cocotb/m.test(area.value)) named.value = "test_design.py";
  };
  $("uploads").append(upload);
}

function submission() {
  const body = {spec: $("spec").value, testbenches: [], with_files: [], data: []};
  for (const upload of $("uploads").children) {
    const [name, role, text] = [...upload.querySelectorAll("input, select, textarea")].map(field => field.value);
    if (role === "reference" && body.reference) throw new Error("There are two reference designs; keep one.");
    if (role === "reference") body.reference = {name, text};
    else body[role].push({name, text});
  }
  return body;
}

function stages(candidate) {
  if (candidate.stage !== "done") return candidate.stage === "writing" ? ["writing…", ""] : ["checking…", ""];
  if (!candidate.verdict) return [make("span", {className: "dim"}, "not needed"), ""];
  const early = ["lint", "safety", "interface"].includes(candidate.failed_check);
  return early ? [marked("fail"), ""] : [marked("pass"), marked(candidate.verdict)];
}

async function save(job, name) {
  const href = URL.createObjectURL(await (await call(`jobs/${job.id}/files/${encodeURIComponent(name)}`)).blob());
  make("a", {href, download: name}).click();
  URL.revokeObjectURL(href);
}

async function show(job) {
  const result = job.result, word = result?.verdict ?? job.state;
  const working = ["queued", "running"].includes(job.state);
  $("job").hidden = false;
  $("cancel").hidden = !working;
  $("cancel").onclick = guarded(() => call(`jobs/${job.id}/cancel`, {method: "POST"}));
  $("spec").value ||= job.spec;
  $("verdict").replaceChildren(job.top ? `${job.top}: ` : "", marked(word));
  const status = job.searching ? "Trying small edits of the nearest misses." : `${job.tokens.toLocaleString()} tokens written.`;
  $("reason").textContent = result?.reason ?? (working ? status : `To go on: cassrtl runs resume ${job.id}`);
  $("notes").replaceChildren(...(result?.notes ?? []).map(note => make("li", {}, note)));
  fill("candidates", ["round", "candidate", "lint", "simulation", ""],
    job.candidates.map(c => [c.round || "", `${c.kind} ${c.number}`, ...stages(c), c.verdict === "failed" ? c.reason : ""]), "None yet.");
  $("outcome").hidden = !result?.design;
  $("failure").hidden = true;
  if (!result?.design) return;
  $("code").textContent = result.code ?? `The design is in ${result.design}`;
  $("files").replaceChildren(...job.files.map(name => make("button", {onclick: guarded(() => save(job, name))}, `↓ ${name}`)));
  fill("checks", null, result.checks.map(check => [check.name, marked(check.status),
    make("div", {}, check.detail, ...(check.warnings ?? []).map(text => make("div", {className: "warning"}, text)))]));
  if (job.files.includes("wave.vcd")) {
    // The report is our own page, in which every value is already escaped.
    const report = await (await call(`jobs/${job.id}/files/report.html`)).text();
    const page = new DOMParser().parseFromString(report, "text/html"), drawing = page.querySelector("svg");
    if (!drawing) return;
    const shadow = $("waveform").shadowRoot ?? $("waveform").attachShadow({mode: "open"});
    shadow.replaceChildren(page.querySelector("style"), drawing);
    $("failure").hidden = false;
  }
}

async function follow(id) {
  following = new AbortController();
  const response = await call(`jobs/${encodeURIComponent(id)}/events`, {signal: following.signal});
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done;) {
    const events = (rest + part.value).split("\n\n");
    rest = events.pop();
    if (events.length) await show(JSON.parse(events.at(-1).slice("data: ".length)));
  }
}

function showProfiles({profiles, decisions}) {
  fill("profiles", ["id", "", "method", "samples", "fitted"],
    profiles.map(p => [p.id, p.active ? marked("active") : "", p.method + (p.shipped ? ", shipped" : ""), p.samples, p.fitted.slice(0, 10)]),
    "This model has no profile, and runs unsteered.");
  fill("decisions", ["when", "outcome", "held-out specs solved since", "why"], decisions.toReversed().map(d => {
    const trial = d.evidence.challengers?.[d.challenger], value = d.outcome === "promoted" ? trial.solved : trial?.solved_by_rival;
    return [d.time.slice(0, 10), marked(d.outcome), trial?.tasks ? make("meter", {max: trial.tasks, value}) : "", d.reason];
  }), "None yet. One starts by itself, in idle time, when enough specs have been verified.");
}

const VIEWS = {
  design: id => id ? follow(id) : null,
  async runs() {
    fill("run-list", ["run", "started", "verdict", "module"], (await get("jobs")).map(run => [
      make("a", {href: `#design/${run.id}`, onclick: () => { $("spec").value = ""; $("uploads").replaceChildren(); }}, run.id),
      new Date(run.started).toLocaleString(), marked(run.verdict ?? run.state), run.top]), "No runs yet.");
  },
  async reports(name) {
    const names = await get("reports");
    $("report-list").replaceChildren(...(names.length ? names.map(each => make("a", {href: `#reports/${each}`}, each)) : ["None yet. `cassrtl bench` makes one."]));
    $("report").hidden = !names.length;
    if (names.length) $("report").srcdoc = await (await call(`reports/${name ?? names[0]}`)).text();
  },
  profile: async () => showProfiles(await get("profiles")),
};

async function route() {
  following?.abort();
  const [asked, argument] = location.hash.slice(1).split("/"), view = Object.hasOwn(VIEWS, asked) ? asked : "design";
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== view;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  await VIEWS[view](argument);
}

$("api").href = `/docs${location.search}`;
$("paste").onclick = () => addUpload("testbenches", "tb.sv", "");
$("open").onclick = () => $("chooser").click();
$("chooser").onchange = guarded(async () => {
  for (const file of $("chooser").files) {
    const role = /^(ref|gold)/i.test(file.name) ? "reference" : /\.(s?v|py)$/i.test(file.name) ? "testbenches" : "data";
    const text = await new Promise(done => Object.assign(new FileReader(), {onload: e => done(e.target.result)}).readAsText(file));
    if (/\.md$/i.test(file.name)) $("spec").value = text;
    else addUpload(role, file.name, text);
  }
  $("chooser").value = "";
});
$("go").onclick = guarded(async () => {
  location.hash = `design/${(await get("jobs", {method: "POST", body: JSON.stringify(submission())})).id}`;
  document.querySelector("nav a").hash = location.hash;
});
$("rollback").onclick = guarded(async () => showProfiles(await get("profiles/rollback", {method: "POST"})));
window.onhashchange = guarded(route);
guarded(async () => {
  const examples = await get("examples");
  $("example").append(...examples.map(example => new Option(example.name)));
  $("example").onchange = () => {
    const chosen = examples[$("example").selectedIndex - 1]?.submission;
    if (!chosen) return;
    $("spec").value = chosen.spec;
    $("uploads").replaceChildren();
    for (const file of chosen.testbenches) addUpload("testbenches", file.name, file.text);
    if (chosen.reference) addUpload("reference", chosen.reference.name, chosen.reference.text);
  };
  await route();
})();
