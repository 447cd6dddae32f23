// Text from specs enters the page only as text nodes and attribute values, never as markup.
const { targets, tools } = JSON.parse(document.getElementById("data").textContent);
const PAGE = 50;
const BARS = 18;
const STATUSES = {
  exact: ["=", "exact", "The provider is shown the whole schema."],
  "re-encoded": ["≈", "re-encoded", "Written in another shape, and decoded for the handler."],
  local: ["L", "checked locally", "The provider is told of some constraint only in words."],
  refused: ["✕", "refused", "The provider would refuse it, so the build fails."],
};
const $ = (id) => document.getElementById(id);
const number = new Intl.NumberFormat("en").format;
const state = { target: 0, open: null, limit: PAGE };

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function mark(tag, status, properties = {}) {
  const [sign, , title] = STATUSES[status];
  return element(tag, { className: `mark ${status}`, title, ...properties }, sign);
}

function matching() {
  const terms = $("search").value.toLowerCase().split(/\s+/);
  const [toolset, status] = [$("toolset").value, $("status").value];
  const found = tools.filter(
    (tool) =>
      (!toolset || tool.toolset === toolset) &&
      (!status || tool.status[state.target] === status) &&
      terms.every((term) => tool.text.includes(term)),
  );
  return $("order").value ? costliest(found) : found;
}

function costliest(found) {
  return found.toSorted((a, b) => b.tokens[state.target] - a.tokens[state.target]);
}

function drawBars(id, bars) {
  const most = Math.max(1, ...bars.map((bar) => bar.value));
  const drawn = bars.map(({ label, value, chosen, onclick }) => {
    const bar = element("span", { className: "bar" });
    bar.style.width = `${(100 * value) / most}%`;
    return element(
      "button",
      { className: chosen ? "chosen" : "", title: label, onclick },
      element("span", { className: "label" }, label),
      bar,
      element("span", { className: "number" }, number(value)),
    );
  });
  $(id).replaceChildren(...drawn);
}

function drawCharts(found) {
  const byTarget = targets.map((label, index) => ({
    label,
    value: found.reduce((sum, tool) => sum + tool.tokens[index], 0),
    chosen: index === state.target,
    onclick: () => choose(state.open, index),
  }));
  const byTool = costliest(targets.length ? found : []).slice(0, BARS).map((tool) => ({
    label: tool.name,
    value: tool.tokens[state.target],
    chosen: tool === state.open,
    onclick: () => choose(tool, state.target, true),
  }));
  drawBars("by-target", byTarget);
  drawBars("costliest", byTool);
  $("costliest-title").textContent = `Costliest tools on ${targets[state.target] ?? "no target"}`;
}

function row(tool) {
  const open = tool === state.open;
  const title = element(
    "button",
    { id: `tool-${tool.index}`, title: tool.description, ariaExpanded: String(open) },
    element("span", { className: "name" }, tool.label),
    element("span", { className: "about" }, tool.description.slice(0, 300)),
  );
  title.onclick = () => choose(open ? null : tool, state.target);
  const cells = tool.status.map((status, index) => {
    const text = `${targets[index]}: ${STATUSES[status][1]}`;
    const button = mark("button", status, { title: text, ariaLabel: text, tabIndex: -1 });
    button.onclick = () => choose(tool, index);
    return element("td", { className: index === state.target ? "cell chosen" : "cell" }, button);
  });
  return element(
    "tr",
    { className: open ? "row open" : "row" },
    element("td", { className: "tool" }, title),
    element("td", {}, tool.effect),
    element("td", { className: "number" }, number(tool.tokens[state.target] ?? 0)),
    ...cells,
  );
}

function detail(tool, target) {
  const made = $("detail").content.firstElementChild.cloneNode(true);
  const part = (name) => made.querySelector(`.${name}`);
  made.cells[0].colSpan = targets.length + 3;
  const bytes = Uint8Array.from(atob(tool.detail), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  new Response(stream).json().then(({ place, spec, wires, changes }) => {
    part("place").textContent = place;
    part("spec").textContent = spec;
    if (!targets.length) return;
    part("target").textContent = `${targets[target]}: ${STATUSES[tool.status[target]][1]}`;
    part("wire").textContent = wires[target];
    for (const [id, where, message] of changes[target]) {
      const text = where ? `${where}: ${message}` : message;
      part("changes").append(element("li", {}, element("code", {}, id), text));
    }
  });
  return made;
}

function draw() {
  const found = matching();
  const shown = found.slice(0, Math.max(state.limit, found.indexOf(state.open) + 1));
  const focused = document.activeElement.id;
  const rows = shown.flatMap((tool) =>
    tool === state.open ? [row(tool), detail(tool, state.target)] : [row(tool)],
  );
  $("rows").replaceChildren(...rows);
  $(focused)?.focus({ preventScroll: true });
  $("count").textContent = `${number(found.length)} of ${number(tools.length)} tools`;
  $("more").hidden = shown.length === found.length;
  $("more").onclick = () => {
    state.limit = shown.length + PAGE;
    draw();
  };
  $("target").selectedIndex = state.target;
  $("heads").querySelectorAll(".target").forEach((head, index) => {
    head.classList.toggle("chosen", index === state.target);
  });
  drawCharts(found);
}

// The address names the open tool and the target, so that it can be shared.
function choose(tool, target, reveal = false) {
  Object.assign(state, { open: tool, target });
  const place = new URLSearchParams({ tool: tool?.label ?? "", target: targets[target] ?? "" });
  history.replaceState(null, "", `#${place}`);
  draw();
  if (reveal && tool) $(`tool-${tool.index}`)?.scrollIntoView({ block: "center" });
}

function followAddress() {
  const place = new URLSearchParams(location.hash.slice(1));
  const tool = tools.find(({ label }) => label === place.get("tool")) ?? null;
  choose(tool, Math.max(0, targets.indexOf(place.get("target"))), true);
}

tools.forEach((tool, index) => {
  const label = `${tool.toolset}.${tool.name}`;
  const text = [label, tool.description, tool.effect, ...tool.words].join(" ").toLowerCase();
  Object.assign(tool, { index, label, text });
});
targets.forEach((name, index) => {
  const button = element("button", { onclick: () => choose(state.open, index) }, name);
  $("heads").append(element("th", { className: "target" }, button));
  $("target").append(new Option(name));
});
for (const name of new Set(tools.map((tool) => tool.toolset))) {
  $("toolset").append(new Option(name));
}
for (const [status, [, name]] of Object.entries(STATUSES)) {
  if (status === "refused" && !tools.some((tool) => tool.status.includes(status))) continue;
  $("status").append(new Option(name, status));
  $("legend").append(element("li", {}, mark("span", status), ` ${name}`));
}
for (const id of ["search", "toolset", "status", "order"]) {
  $(id).oninput = () => {
    state.limit = PAGE;
    draw();
  };
}
$("target").oninput = () => choose(state.open, $("target").selectedIndex);
window.onhashchange = followAddress;
followAddress();
