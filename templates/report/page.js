// The view: the controls, the list that they filter, and the address.
// The address holds the whole view, so links, Back and Forward all go through `followAddress`.
const PAGE = 50;
const FILTERS = ["search", "toolset", "status", ...(evals.length ? ["cases"] : [])];
const CONTROLS = [...FILTERS, "target", "order"];
// `rows` is the range of the matching tools that is drawn. `statusOn` is the target that the status
// filter is about: it stays behind when a tool is looked at on another, so that the list stays too.
const state = { open: null, rows: [0, PAGE], statusOn: 0, typing: false, detail: null, turn: 0 };
const notice = $("notice");
const chosenTarget = () => Math.max(0, $("target").selectedIndex);
const cost = (tool, target = chosenTarget()) => tool.tokens[target] ?? 0;
const byCost = (list) => list.toSorted((a, b) => cost(b) - cost(a));
const total = (list, target) => list.reduce((sum, tool) => sum + cost(tool, target), 0);

function matchingTools() {
  const terms = $("search").value.toLowerCase().split(/\s+/);
  const [toolset, status, cases] = [$("toolset").value, $("status").value, $("cases")?.value];
  const matching = tools.filter(
    (tool) =>
      (!toolset || tool.toolset === toolset) &&
      (!status || tool.status[state.statusOn] === status) &&
      (!cases || isFailing(tool, cases)) &&
      terms.every((term) => tool.text.includes(term)),
  );
  return $("order").value ? byCost(matching) : matching;
}

function drawCharts(matching) {
  const target = targets[chosenTarget()] ?? "no target";
  const choose = (values) => (event) => navigate(values, still(event.currentTarget.id));
  const byTarget = targets.map((label, index) => ({
    label,
    value: total(matching, index),
    chosen: label === target,
    onclick: choose({ target: label }),
  }));
  const byToolset = [...Map.groupBy(matching, (tool) => tool.toolset)].map(([label, own]) => ({
    label,
    value: total(own),
    chosen: label === $("toolset").value,
    onclick: choose({ toolset: label === $("toolset").value ? "" : label }),
  }));
  const byTool = matching.map((tool) => ({
    label: tool.name,
    value: cost(tool),
    chosen: tool === state.open,
    onclick: () => jumpTo(tool),
  }));
  drawBars("by-target", "Estimated tokens by target", byTarget);
  drawLargestBars("by-toolset", `Tokens by toolset on ${target}`, byToolset);
  drawLargestBars("costliest", `Costliest tools on ${target}`, targets.length ? byTool : []);
}

function row(tool) {
  const open = tool === state.open;
  const openOn = (values) => navigate(values, (draw) => openInPlace(tool, draw), tool);
  const title = element(
    "button",
    { id: tool.id, title: tool.description, ariaExpanded: String(open) },
    element("span", { className: "name" }, tool.label),
    element("span", { className: "about" }, tool.description.slice(0, 300)),
  );
  title.onclick = () => (open ? navigate({}, still(tool.id), null) : openOn({}));
  const cells = tool.status.map((status, index) => {
    const text = `${targets[index]}: ${STATUSES[status][1]}`;
    const button = mark("button", status, { title: text, ariaLabel: text, tabIndex: -1 });
    button.onclick = () => openOn({ target: targets[index] });
    return element("td", { className: index === chosenTarget() ? "cell chosen" : "cell" }, button);
  });
  const scores = evals.map((run) =>
    element("td", { className: "scored", onclick: () => openOn({}) }, score(run, tool)),
  );
  // A narrow window has no room for their columns, so there the scores go under the name.
  const underName = evals
    .filter((run) => casesOf(run, tool).length)
    .map((run) => element("span", { onclick: () => openOn({}) }, score(run, tool), ` ${run.name}`));
  return element(
    "tr",
    { className: open ? "row open" : "row" },
    element(
      "td",
      { className: "tool" },
      title,
      evals.length && element("div", { className: "scores" }, ...underName),
    ),
    ...scores,
    element("td", { className: "effect" }, tool.effect),
    element("td", { className: "number" }, number(cost(tool))),
    ...cells,
  );
}

// The range of rows takes in the open tool, and some rows on each side of it.
function includeOpenTool(matching) {
  const index = matching.indexOf(state.open);
  const [first, last] = state.rows;
  if (index < 0 || (first <= index && index < last)) return;
  const start = Math.max(0, index - PAGE / 2);
  state.rows = [start < PAGE ? 0 : start, index + PAGE / 2];
}

function drawRows(shown) {
  if (state.detail?.tool !== state.open) {
    const chooseTarget = (target) => navigate({ target }, still("open"));
    state.detail = state.open && newDetail(state.open, chooseTarget);
    $("rows").replaceChildren(...(state.detail ? [state.detail.row] : []));
  }
  const rows = shown.map(row);
  if (!state.detail) return $("rows").replaceChildren(...rows);
  for (const old of $("rows").querySelectorAll(".row")) old.remove();
  const split = shown.indexOf(state.open) + 1;
  state.detail.row.before(...rows.slice(0, split));
  state.detail.row.after(...rows.slice(split));
  state.detail.showTarget(chosenTarget());
}

// Where a column for each target does not fit, only the chosen target's is shown.
function fitColumns() {
  $("grid").classList.toggle(
    "narrow",
    $("grid").clientWidth < 480 + 28 * targets.length + 80 * evals.length,
  );
  if (!state.detail) return;
  state.detail.row.cells[0].colSpan = [...$("heads").cells].filter(
    (head) => head.offsetParent,
  ).length;
}

function draw() {
  const matching = matchingTools();
  const focused = document.activeElement.id;
  includeOpenTool(matching);
  if (state.rows[0] >= matching.length) state.rows = [0, PAGE];
  const [first, last] = state.rows;
  $("heads")
    .querySelectorAll(".target")
    .forEach((head, index) => {
      head.classList.toggle("chosen", index === chosenTarget());
    });
  drawRows(matching.slice(first, last));
  const status =
    $("status").value &&
    targets.length &&
    `: ${STATUSES[$("status").value][1]} on ${targets[state.statusOn]}`;
  $("count").textContent =
    `${number(matching.length)} of ${number(tools.length)} tools${status || ""}`;
  const extend = (rows, old, added) => {
    state.rows = rows;
    show(still(matching[old].id));
    $(matching[added].id).focus({ preventScroll: true });
  };
  $("earlier").hidden = first === 0;
  $("earlier").textContent = `Show earlier (${number(first)} above)`;
  $("earlier").onclick = () => extend([Math.max(0, first - PAGE), last], first, first - 1);
  $("more").hidden = last >= matching.length;
  $("more").onclick = () => extend([first, last + PAGE], last - 1, last);
  // A notice about a link goes where the link lands.
  const home = state.detail?.row.cells[0] ?? $("main");
  if (notice.parentNode !== home) home.prepend(notice);
  drawCharts(matching);
  fitColumns();
  if (focused) $(focused)?.focus({ preventScroll: true });
}

// Draws the view by way of `place`, one of place.js. The open tool is unpacked first, so that the
// page has its final height when it is scrolled.
async function show(place) {
  const turn = ++state.turn;
  $("main").ariaBusy = "true";
  if (state.open && !state.open.unpacked) await unpack(state.open);
  if (turn !== state.turn) return;
  place(draw);
  $("main").ariaBusy = "false";
  rememberPlace();
}

const still = (id) => (draw) => holdStill(id, draw);

function rememberPlace() {
  if ($("main").ariaBusy === "true") return;
  noteLandmark();
  const panels = [...document.querySelectorAll(".panel")].map((panel) => panel.open);
  history.replaceState({ rows: state.rows, scrolled: scrollY, panels }, "");
}

function address() {
  const behind = $("status").value && state.statusOn !== chosenTarget();
  const view = [
    ...CONTROLS.map((id) => [id, $(id).value]),
    ["status_on", behind && targets[state.statusOn]],
    ["tool", state.open?.label],
  ];
  return `#${new URLSearchParams(view.filter(([, value]) => value))}`;
}

// Sets some controls and the open tool. Each view is a step in the history; a typed word is one.
function navigate(values, place, tool = state.open, typing = false) {
  if (!typing) rememberPlace();
  for (const [id, value] of Object.entries(values)) $(id).value = value;
  if ("status" in values || ("target" in values && !tool)) state.statusOn = chosenTarget();
  const index = matchingTools().indexOf(tool);
  // A new list is shown from its start, so a tool that was open far down it is closed.
  const newList = Object.keys(values).some((id) => id !== "target");
  if (newList) state.rows = [0, PAGE];
  state.open = index < 0 || (newList && tool === state.open && index >= PAGE) ? null : tool;
  if (typing && state.typing) history.replaceState(null, "", address());
  else if (address() !== location.hash) history.pushState(null, "", address());
  state.typing = typing;
  notice.textContent = "";
  show(place);
}

// From a chart or a link. Filters that would hide the tool are cleared.
function jumpTo(tool) {
  const cleared = matchingTools().includes(tool) ? [] : FILTERS.map((id) => [id, ""]);
  navigate(Object.fromEntries(cleared), (draw) => goToTool(tool, draw), tool);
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
  const statusOn = targets.indexOf(view.get("status_on"));
  state.statusOn = statusOn < 0 ? chosenTarget() : statusOn;
  const name = view.get("tool");
  const tool = toolsByLabel.get(name) ?? null;
  if (name && !tool) notices.push(`This report has no tool "${name}".`);
  if (tool && !matchingTools().includes(tool)) {
    for (const id of FILTERS) $(id).value = "";
    notices.push(`The link's filters would hide ${name}, so they are cleared.`);
  }
  notice.textContent = notices.join(" ");
  const before = history.state;
  Object.assign(state, { open: tool, rows: before?.rows ?? [0, PAGE], typing: false });
  document.querySelectorAll(".panel").forEach((panel, index) => {
    panel.open = before?.panels[index] ?? panel.open;
  });
  if (before) show((draw) => returnTo(before.scrolled, tool, draw));
  else if (tool) show((draw) => goToTool(tool, draw));
  else show((draw) => returnTo(0, null, () => (location.hash ? makeRoomForList(draw) : draw())));
}

if (evals.length) drawEvals();
$("heads").append(
  element("th", { className: "effect", scope: "col" }, "Effect"),
  element("th", { className: "number", scope: "col" }, "Tokens"),
);
for (const target of targets) {
  const onclick = () => navigate({ target }, still(state.open ? "open" : "grid"));
  const button = element("button", { tabIndex: -1, onclick }, target);
  $("heads").append(element("th", { className: "target", scope: "col" }, button));
  $("target").append(new Option(target));
}
for (const name of new Set(tools.map((tool) => tool.toolset))) {
  $("toolset").append(new Option(name));
}
for (const [status, [, name]] of Object.entries(STATUSES)) {
  if (status === "refused" && !tools.some((tool) => tool.status.includes(status))) continue;
  $("status").append(new Option(name, status));
  $("legend").append(element("li", {}, ...explained(status)));
}
for (const id of CONTROLS) {
  const place = FILTERS.includes(id) ? makeRoomForList : still(id);
  $(id).oninput = () => navigate({ [id]: $(id).value }, place, state.open, id === "search");
}
$("search").onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  $("rows").querySelector("button")?.focus();
};
$("main").onclick = (event) => {
  const link = event.target.closest(".tool-link");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  jumpTo(toolsByLabel.get(link.textContent));
};
// The first panel starts unfolded where its parts fit side by side.
document.querySelector(".panel").open = innerWidth >= 1100;
history.scrollRestoration = "manual";
window.onscrollend = rememberPlace;
window.onpopstate = followAddress;
window.onresize = () => keepLandmark(fitColumns);
followAddress();
