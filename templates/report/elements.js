// What all the page's scripts share. They are joined into one, with this first and page.js last.
// Text from specs and models enters the page only as text nodes and attribute values, never as markup.
const $ = (id) => document.getElementById(id);
const { targets, tools, evals } = JSON.parse($("data").textContent);
const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

// A child that is false, null or empty is left out.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

tools.forEach((tool, index) => {
  const label = `${tool.toolset}.${tool.name}`;
  const text = [label, tool.description, tool.effect, ...tool.words].join(" ").toLowerCase();
  Object.assign(tool, { index, label, text, id: `tool-${index}` });
});
const toolsByLabel = new Map(tools.map((tool) => [tool.label, tool]));
