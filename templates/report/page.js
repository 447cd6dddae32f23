// Text from specs enters the page only as text nodes and attribute values, never as markup.
// The address holds the whole view, so links, Back and Forward all go through `followAddress`.
const { targets, tools } = JSON.parse(document.getElementById("data").textContent);
const PAGE = 50;
const CONTROLS = ["search", "toolset", "target", "status", "order"];
const STATUSES = {
  exact: ["=", "exact", "The provider is shown the whole schema."],
  "re-encoded": ["≈", "re-encoded", "Written in another shape, and decoded for the handler."],
  local: ["L", "checked locally", "The provider is told of some constraint only in words."],
  refused: ["✕", "refused", "The provider would refuse it, so the build fails."],
};
const state = { open: null, limit: PAGE, typing: false };
const chosenTarget = () => Math.max(0, $("target").selectedIndex);
const cost = (tool, target = chosenTarget()) => tool.tokens[target] ?? 0;
const byCost = (list) => list.toSorted((a, b) => cost(b) - cost(a));
const total = (list, target) => list.reduce((sum, tool) => sum + cost(tool, target), 0);

function mark(tag, status, properties = {}) {
  const [sign, , title] = STATUSES[status];
  return element(tag, { className: `mark ${status}`, title, ...properties }, sign);
}

function matchingTools() {
  const terms = $("search").value.toLowerCase().split(/\s+/);
  const [toolset, status] = [$("toolset").value, $("status").value];
  const matching = tools.filter(
    (tool) =>
      (!toolset || tool.toolset === toolset) &&
      (!status || tool.status[chosenTarget()] === status) &&
      terms.every((term) => tool.text.includes(term)),
  );
  return $("order").value ? byCost(matching) : matching;
}

function drawCharts(matching) {
  const target = targets[chosenTarget()] ?? "no target";
  const byTarget = targets.map((label, index) => ({
    label,
    value: total(matching, index),
    chosen: label === target,
    onclick: () => navigate({ target: label }),
  }));
  const byToolset = [...Map.groupBy(matching, (tool) => tool.toolset)].map(([label, own]) => ({
    label,
    value: total(own),
    chosen: label === $("toolset").value,
    onclick: () => navigate({ toolset: label === $("toolset").value ? "" : label }),
  }));
  const byTool = matching.map((tool) => ({
    label: tool.name,
    value: cost(tool),
    chosen: tool === state.open,
    onclick: () => {
      navigate({}, tool);
      $(`tool-${tool.index}`).focus();
    },
  }));
  drawBars("by-target", "Estimated tokens by target", byTarget);
  drawLargestBars("by-toolset", `Tokens by toolset on ${target}`, byToolset);
  drawLargestBars("costliest", `Costliest tools on ${target}`, targets.length ? byTool : []);
}

function row(tool) {
  const open = tool === state.open;
  const title = element(
    "button",
    { id: `tool-${tool.index}`, title: tool.description, ariaExpanded: String(open) },
    element("span", { className: "name" }, tool.label),
    element("span", { className: "about" }, tool.description.slice(0, 300)),
  );
  title.onclick = () => navigate({}, open ? null : tool);
  const cells = tool.status.map((status, index) => {
    const text = `${targets[index]}: ${STATUSES[status][1]}`;
    const button = mark("button", status, { title: text, ariaLabel: text, tabIndex: -1 });
    button.onclick = () => {
      navigate({ target: targets[index] }, tool);
      $(title.id)?.focus({ preventScroll: true });
    };
    return element("td", { className: index === chosenTarget() ? "cell chosen" : "cell" }, button);
  });
  return element(
    "tr",
    { className: open ? "row open" : "row" },
    element("td", { className: "tool" }, title),
    element("td", { className: "effect" }, tool.effect),
    element("td", { className: "number" }, number(cost(tool))),
    ...cells,
  );
}

function detail(tool, target) {
  const made = $("detail").content.firstElementChild.cloneNode(true);
  const part = (name) => made.querySelector(`.${name}`);
  made.cells[0].colSpan = [...$("heads").cells].filter((head) => head.offsetParent).length;
  const bytes = Uint8Array.from(atob(tool.detail), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  new Response(stream).json().then(({ place, spec, wires, reasons }) => {
    part("place").textContent = place;
    part("spec").textContent = spec;
    if (!targets.length) return;
    part("status").textContent = `${targets[target]}: ${STATUSES[tool.status[target]][1]}`;
    part("wire").textContent = wires[target];
    for (const [sentence, fields] of reasons[target]) {
      const names = fields.flatMap((field) => [" ", element("code", {}, field)]);
      part("reasons").append(element("li", {}, sentence, ...names));
    }
  });
  return made;
}

// Where a column for each target does not fit, only the chosen target's is shown.
const isNarrow = () => $("grid").clientWidth < 480 + 28 * targets.length;

function draw() {
  const matching = matchingTools();
  const shown = matching.slice(0, Math.max(state.limit, matching.indexOf(state.open) + 1));
  const focused = document.activeElement.id;
  $("grid").classList.toggle("narrow", isNarrow());
  $("heads").querySelectorAll(".target").forEach((head, index) => {
    head.classList.toggle("chosen", index === chosenTarget());
  });
  const rows = shown.flatMap((tool) =>
    tool === state.open ? [row(tool), detail(tool, chosenTarget())] : [row(tool)],
  );
  $("rows").replaceChildren(...rows);
  $("count").textContent = `${number(matching.length)} of ${number(tools.length)} tools`;
  $("more").hidden = shown.length === matching.length;
  $("more").onclick = () => {
    state.limit = shown.length + PAGE;
    draw();
    $(`tool-${matching[shown.length].index}`).focus();
  };
  drawCharts(matching);
  $(focused)?.focus({ preventScroll: true });
}

function address() {
  const view = [...CONTROLS.map((id) => [id, $(id).value]), ["tool", state.open?.label]];
  return `#${new URLSearchParams(view.filter(([, value]) => value))}`;
}

// Sets some controls and the open tool. Each view is a step in the history; a typed word is one.
function navigate(values, tool = state.open, typing = false) {
  for (const [id, value] of Object.entries(values)) $(id).value = value;
  // A click on another target's mark may take the tool out of the status that is filtered for.
  if (tool && tool !== state.open && !matchingTools().includes(tool)) $("status").value = "";
  state.open = matchingTools().includes(tool) ? tool : null;
  if (typing && state.typing) history.replaceState(null, "", address());
  else if (address() !== location.hash) history.pushState(null, "", address());
  state.typing = typing;
  $("notice").textContent = "";
  draw();
}

function followAddress() {
  const view = new URLSearchParams(location.hash.slice(1));
  const notices = [];
  for (const id of CONTROLS) {
    const wanted = view.get(id) || (id === "target" ? (targets[0] ?? "") : "");
    $(id).value = wanted;
    if (id !== "search" && $(id).value !== wanted) {
      $(id).selectedIndex = 0;
      notices.push(`This report has no ${id} "${wanted}".`);
    }
  }
  const name = view.get("tool");
  state.open = tools.find((tool) => tool.label === name) ?? null;
  if (name && !state.open) notices.push(`This report has no tool "${name}".`);
  if (state.open && !matchingTools().includes(state.open)) {
    for (const id of ["search", "toolset", "status"]) $(id).value = "";
    notices.push(`The link's filters would hide ${name}, so they are cleared.`);
  }
  $("notice").textContent = notices.join(" ");
  state.typing = false;
  draw();
  if (notices.length) scrollTo(0, 0);
  else if (state.open) $(`tool-${state.open.index}`).scrollIntoView({ block: "center" });
}

tools.forEach((tool, index) => {
  const label = `${tool.toolset}.${tool.name}`;
  const text = [label, tool.description, tool.effect, ...tool.words].join(" ").toLowerCase();
  Object.assign(tool, { index, label, text });
});
for (const target of targets) {
  const button = element("button", { tabIndex: -1, onclick: () => navigate({ target }) }, target);
  $("heads").append(element("th", { className: "target", scope: "col" }, button));
  $("target").append(new Option(target));
}
for (const name of new Set(tools.map((tool) => tool.toolset))) {
  $("toolset").append(new Option(name));
}
for (const [status, [, name]] of Object.entries(STATUSES)) {
  if (status === "refused" && !tools.some((tool) => tool.status.includes(status))) continue;
  $("status").append(new Option(name, status));
  $("legend").append(element("li", {}, mark("span", status), ` ${name}`));
}
for (const id of CONTROLS) {
  $(id).oninput = () => {
    if (id !== "target") state.limit = PAGE;
    navigate({}, state.open, id === "search");
  };
}
$("search").onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  $("rows").querySelector("button")?.focus();
};
window.onpopstate = followAddress;
window.onresize = () => isNarrow() !== $("grid").classList.contains("narrow") && draw();
followAddress();
