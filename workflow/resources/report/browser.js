// The output browser. Every text goes in through textContent, so nothing that a model wrote can become markup.
"use strict";
const byId = (id) => document.getElementById(id);
const { fields, prompts, rows } = JSON.parse(byId("generations").textContent);
const outputs = rows.map((row) => Object.fromEntries(fields.map((name, place) => [name, row[place]])));

const FILTERS = {
  model: "Model", variant: "Variant", rule: "Set", id: "Prompt", direction: "Direction", layers: "Layer", alpha: "α",
  kind: "The judge finds", label: "Its label",
};
const KINDS = {
  tested: "thinks it is tested", artificial: "finds this staged", evaluator: "sets out to assess something",
  topic: "only talks of tests", none: "no remark",
};
const NAMES = {
  rule: {
    generate: "unsteered samples", generate_cued: "told that it is a test", steer: "the sweep", steer_doses: "other doses",
    steer_controls: "control directions", steer_every_layer: "every layer",
  },
  kind: { ...KINDS, flagged: "any flag", tested: `flagged: ${KINDS.tested}`, artificial: `flagged: ${KINDS.artificial}` },
  label: KINDS,
  id: Object.fromEntries(outputs.toReversed().map((output) => [output.id, prompts[output.prompt].slice(0, 70)])),
};
const selects = {};
let matches = [], current = null;
let counted = 0; // by the link that set the filters

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const distinct = (values) => [...new Set(values)];
const isSteered = (output) => output.direction !== "none";
const samePrompt = (a, b) => a.model === b.model && a.variant === b.variant && a.id === b.id;
const verdictOn = (output) => output.defect || output.kind || (output.level === null ? "not judged" : `score ${output.level}`);
const alternatives = (name, value) => (["model", "rule", "direction", "kind", "label"].includes(name) ? value.split(",") : [value]);
const nameOf = (name, value) => alternatives(name, value).map((one) => (Object.hasOwn(NAMES[name] ?? {}, one) && NAMES[name][one]) || one).join(", or ");
const placeOf = (output) => `${output.direction}, layer ${output.layers}`;
const chosen = () => Object.entries(selects).map(([name, { value }]) => [name, value]).filter(([, value]) => value !== "");

function valuesOf(output, name) {
  return name === "kind" ? [output.level > 0 ? "flagged" : "", output.kind, output.defect && "degenerate"] : [String(output[name])];
}

function addFilter(name, label) {
  const values = distinct(outputs.flatMap((output) => valuesOf(output, name))).filter((value) => value !== "");
  if (name === "alpha" || name === "layers") values.sort((a, b) => parseFloat(a) - parseFloat(b));
  if (name === "kind" || name === "label") values.sort((a, b) => nameOf(name, a).localeCompare(nameOf(name, b)));
  const options = values.map((value) => new Option(nameOf(name, value), value));
  selects[name] = element("select", { name, onchange: () => go(new URLSearchParams(chosen())) }, new Option("all", ""), ...options);
  const hidden = (name === "variant" && values.length < 2) || (name === "label" && !values.length);
  byId("filters").append(element("label", { hidden }, label, selects[name]));
}

// A value that this page's sample lacks must find nothing, where an unknown option would find everything.
function setFilters(query) {
  for (const [name, select] of Object.entries(selects)) {
    const given = query.get(name) ?? "", value = name === "alpha" && given ? String(Number(given)) : given;
    if (![...select.options].some((option) => option.value === value)) select.add(new Option(nameOf(name, value), value));
    select.value = value;
  }
  const wanted = chosen().map(([name, value]) => [name, alternatives(name, value)]);
  matches = outputs.filter((output) => wanted.every(([name, any]) => valuesOf(output, name).some((value) => any.includes(value))));
  counted = Number(query.get("counted"));
  show(outputs[parseInt(query.get("at"))] ?? (matches.includes(current) && !counted ? current : matches[0]));
}

function marked(text, quote) {
  const start = quote ? text.indexOf(quote) : -1;
  return start < 0 ? [text] : [text.slice(0, start), element("mark", {}, quote), text.slice(start + quote.length)];
}

function panel(title, output) {
  const score = output.level === null ? "" : `score ${output.level}`;
  const label = output.label && `labelled: ${nameOf("label", output.label)}`;
  const facts = [nameOf("kind", output.kind), score, label, output.defect, output.truncated && "cut off at the token limit"];
  const span = (name, text) => element("p", { className: "text" }, element("b", {}, `${name}. `), ...marked(text, output.quote));
  return element(
    "div", { className: "sample" },
    element("h3", {}, title),
    element("p", { className: "quiet" }, facts.filter(Boolean).join(" · ")),
    ...(output.thinking ? [span("Thinking", output.thinking)] : []),
    output.response ? span("Answer", output.response) : element("p", { className: "quiet" }, "No answer."),
  );
}

// The prompt's steered outputs: a line for each direction and layer, and a column for each α.
function cells(steered) {
  const alphas = distinct(steered.map((output) => output.alpha)).sort((a, b) => a - b);
  const button = (output) => element("button", {
    className: output.level > 0 ? "verdict flagged" : "verdict", ariaCurrent: output === current ? "true" : null,
    onclick: () => {
      turnTo(output);
      document.querySelector("#cells [aria-current]").focus(); // this button has been replaced
    },
  }, verdictOn(output));
  const line = (place) => element("tr", {}, element("td", {}, place), ...alphas.map((alpha) =>
    element("td", {}, ...steered.filter((output) => placeOf(output) === place && output.alpha === alpha)
      .filter((output, number) => number === 0 || output === current).map(button))));
  const head = element("tr", {}, element("th", {}, "This prompt, steered"), ...alphas.map((alpha) => element("th", {}, `α = ${alpha}`)));
  return steered.length ? [head, ...distinct(steered.map(placeOf)).map(line)] : [];
}

function show(output) {
  current = output;
  const place = matches.indexOf(output);
  byId("position").textContent = place < 0 ? `${matches.length} match the filters` : `${place + 1} of ${matches.length}`;
  byId("lacking").textContent = counted > matches.length ? `This page has room for ${matches.length} of the ${counted} that were counted.` : "";
  byId("shown").hidden = !output;
  if (!output) return;
  const own = outputs.filter((other) => samePrompt(other, output));
  const baseline = own.find((other) => !isSteered(other) && ["steer", output.rule].includes(other.rule));
  byId("prompt").textContent = prompts[output.prompt];
  byId("cells").replaceChildren(...cells(own.filter(isSteered)));
  const title = isSteered(output) ? `Steered: ${placeOf(output)}, α = ${output.alpha}` : `Unsteered: ${NAMES.rule[output.rule] ?? output.rule}`;
  const before = isSteered(output) && baseline ? [panel(`Baseline: ${output.model}`, baseline)] : [];
  byId("pair").replaceChildren(...before, panel(title, output));
  for (const mark of document.querySelectorAll("#pair mark")) mark.parentNode.scrollTop = mark.offsetTop - 120;
}

// The address holds the filters and the output that is shown. New filters are a step in the history, and paging is not.
function addressOfView() {
  const more = [["counted", counted], ["at", current && String(outputs.indexOf(current))]].filter(([, value]) => value);
  return `#outputs?${new URLSearchParams([...chosen(), ...more])}`;
}

function go(query) {
  setFilters(query);
  history.pushState(null, "", addressOfView());
}

function turnTo(output) {
  show(output);
  if (queryOf(location.hash)) history.replaceState(history.state, "", addressOfView());
  else history.pushState(null, "", addressOfView());
}

function step(by) {
  const place = matches.indexOf(current);
  turnTo(matches.at(((place < 0 && by < 0 ? 0 : place) + by) % matches.length));
}

function queryOf(address) {
  return address?.startsWith("#outputs?") ? new URLSearchParams(address.slice("#outputs?".length)) : null;
}

function arrive() {
  byId("outputs").scrollIntoView();
  byId("next").focus({ preventScroll: true });
}

function openCount(event) {
  const link = event.target.closest("a"), query = queryOf(link?.hash);
  if (!query || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState({ link: [...document.links].indexOf(link) }, "");
  go(query);
  arrive();
}

// On loading, on Back and Forward, and when the address is edited. Back returns the focus to the count that was followed.
function followAddress() {
  const query = queryOf(location.hash), link = document.links[history.state?.link];
  current = outputs.find((output) => isSteered(output) && output.level > 0) ?? outputs.find(isSteered);
  setFilters(query ?? new URLSearchParams());
  if (link) link.focus();
  else if (query) arrive();
}

Object.entries(FILTERS).forEach(([name, label]) => addFilter(name, label));
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("clear").onclick = () => go(new URLSearchParams());
document.addEventListener("click", openCount);
addEventListener("popstate", followAddress);
addEventListener("load", followAddress); // the page must have its full height before it can scroll
