// The marks, and what an open tool shows: its cases, and its spec beside a target's JSON.
const STATUSES = {
  exact: ["=", "exact", "The provider is shown the whole schema."],
  "re-encoded": ["≈", "re-encoded", "Written in another shape, and decoded for the handler."],
  local: ["L", "checked locally", "The provider is told of some constraint only in words."],
  refused: ["✕", "refused", "The provider would refuse it, so the build fails."],
};

function mark(tag, status, properties = {}) {
  return element(tag, { className: `mark ${status}`, ...properties }, STATUSES[status][0]);
}

function explained(status) {
  const [, name, meaning] = STATUSES[status];
  return [mark("span", status), element("span", {}, element("b", {}, `${name}: `), meaning)];
}

async function unpack(tool) {
  const bytes = Uint8Array.from(atob(tool.detail), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  tool.unpacked = await new Response(stream).json();
}

// It lasts while the tool is open, so what the reader scrolled or unfolded in it stays so.
function newDetail(tool, chooseTarget) {
  const row = $("detail").content.firstElementChild.cloneNode(true);
  const part = (name) => row.querySelector(`.${name}`);
  const { place, spec, wires, reasons } = tool.unpacked;
  const select = row.querySelector("select");
  part("place").textContent = place;
  part("spec").textContent = spec;
  part("tool-cases").append(...casesOfTool(tool));
  part("on-target").hidden = !targets.length;
  select.append(...targets.map((target) => new Option(target, target)));
  select.oninput = () => chooseTarget(select.value);
  let shown;
  function showTarget(target) {
    if (!targets.length || target === shown) return;
    select.selectedIndex = shown = target;
    const items = reasons[target].map(([sentence, fields]) =>
      element("li", {}, sentence, ...fields.flatMap((field) => [" ", element("code", {}, field)])),
    );
    part("meaning").replaceChildren(...explained(tool.status[target]));
    part("reasons").replaceChildren(...items);
    part("status").textContent = `${targets[target]}: ${STATUSES[tool.status[target]][1]}`;
    part("wire").textContent = wires[target];
  }
  return { tool, row, showTarget };
}
