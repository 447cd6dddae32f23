// Bar charts.
const MOST_BARS = 12;

// A chart is one stop for the Tab key. The arrow keys move among its bars.
function drawBars(id, title, bars) {
  const most = Math.max(1, ...bars.map((bar) => bar.value));
  const stop = Math.max(
    0,
    bars.findIndex((bar) => bar.chosen),
  );
  const buttons = bars.map(({ label, value, chosen, onclick }, index) => {
    const bar = element("span", { className: "bar" });
    bar.style.width = `${(100 * value) / most}%`;
    const tabIndex = index === stop ? 0 : -1;
    return element(
      "button",
      { id: `${id}-${label}`, className: chosen ? "chosen" : "", tabIndex, onclick },
      element("span", { className: "label" }, label),
      bar,
      element("span", { className: "number" }, number(value)),
    );
  });
  $(id).previousElementSibling.textContent = title;
  $(id).replaceChildren(...buttons);
  $(id).onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    buttons[buttons.indexOf(event.target) + step]?.focus();
  };
}

function drawLargestBars(id, title, bars) {
  const largest = bars.toSorted((a, b) => b.value - a.value).slice(0, MOST_BARS);
  const part = bars.length > MOST_BARS ? ` (top ${MOST_BARS} of ${number(bars.length)})` : "";
  drawBars(id, title + part, largest);
}
