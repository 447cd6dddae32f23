// The reader's place on the page. A function that is given `draw`, which changes the page,
// scrolls after calling it. Rows are drawn anew each time, so they are found by id.
const DETAIL_IN_SIGHT = 200;
const box = (id) => $(id).getBoundingClientRect();

// That element stays at its height on the screen, whatever comes or goes above it.
function holdStill(id, draw) {
  const before = $(id) && box(id).top;
  draw();
  if (before !== null && $(id)) scrollBy(0, box(id).top - before);
}

// The tool's row goes to the top of the screen, under the headings, which stick there.
function goToTool(tool, draw) {
  draw();
  scrollBy(0, box(tool.id).top - box("heads").height - 8);
  $(tool.id).focus({ preventScroll: true });
}

// The row stays still, unless its detail would then start below the screen.
function openInPlace(tool, draw) {
  holdStill(tool.id, draw);
  const hidden = box("open").top + Math.min(DETAIL_IN_SIGHT, box("open").height) - innerHeight;
  const room = box(tool.id).top - box("heads").height;
  scrollBy(0, Math.max(0, Math.min(hidden, room)));
  $(tool.id).focus({ preventScroll: true });
}

// Back to where the reader was in this view, provided that its open tool can be seen from there.
function returnTo(scrolled, tool, draw) {
  draw();
  scrollTo(0, scrolled);
  if (!tool) return;
  const seen =
    box("open").top < innerHeight - 40 &&
    box("open").bottom > box("heads").height + DETAIL_IN_SIGHT;
  if (!seen) goToTool(tool, () => {});
}

// What the reader is looking at in the list, and where: the open tool, or else the top row.
let landmark = null;
function noteLandmark() {
  const inSight = (row) => row.getBoundingClientRect().bottom > box("heads").bottom;
  const reading = $("open") && inSight($("open")) && box("open").top < innerHeight;
  const row = reading
    ? $("open").previousElementSibling
    : box("rows").top < box("heads").height && [...$("rows").rows].find(inSight);
  const id = row && row.querySelector("button").id;
  landmark = id && {
    id,
    top: box(id).top,
    width: innerWidth,
    depth: reading && -box("open").top / box("open").height,
  };
}

// In another width, as when a phone is turned, every height changes.
function keepLandmark(draw) {
  draw();
  if (!landmark || landmark.width === innerWidth) return;
  const { id, top, depth } = landmark;
  if (depth > 0) scrollBy(0, box("open").top + depth * box("open").height);
  else scrollBy(0, box(id).top - Math.min(top, innerHeight / 2));
  noteLandmark();
}

// Folds the panels above the list, for as long as they push its first rows off the screen.
function makeRoomForList(draw) {
  draw();
  for (const panel of document.querySelectorAll(".panel")) {
    if (box("rows").top + scrollY > visualViewport.height - 60) panel.open = false;
  }
}
