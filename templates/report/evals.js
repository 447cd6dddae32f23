// The results of evals: a card for each file, a tool's scores for its row, and lists of cases.
const CASES_AT_ONCE = 20;
const RATES = {
  passed: "Passed",
  right_tool: "Right tool",
  right_arguments: "Right arguments",
  invalid: "Invalid calls",
  repaired: "Repaired calls",
};
const OUTCOMES = {
  "wrong-tool": "Wrong tool",
  forbidden: "Forbidden tool",
  invalid: "Invalid call",
  "wrong-arguments": "Wrong arguments",
  error: "Provider error",
};
// In the order in which cases are listed.
const VERDICTS = { fail: ["✕", "failed"], error: ["?", "no answer"], pass: ["✓", "passed"] };
const ORDER = Object.keys(VERDICTS);

for (const run of evals) {
  run.cases.sort((a, b) => ORDER.indexOf(a.verdict) - ORDER.indexOf(b.verdict));
  run.byTool = Map.groupBy(run.cases, (one) => one.tool);
}
const casesOf = (run, tool) => run.byTool.get(tool.label) ?? [];
const withVerdict = (cases, verdict) => cases.filter((one) => one.verdict === verdict);
const faint = (...children) => element("span", { className: "faint" }, ...children);

// Only all is 100%, and only none is 0%.
function percent(share) {
  const rounded = Math.round(100 * share);
  return `${share > 0 && share < 1 ? Math.min(99, Math.max(1, rounded)) : rounded}%`;
}

function tally(cases) {
  const [fail, error, pass] = ORDER.map((verdict) => withVerdict(cases, verdict).length);
  const judged = pass + fail > 0 && `${number(pass)} of ${counted(pass + fail, "case")} passed`;
  const unanswered = error > 0 && `${counted(error, "case")} had no answer`;
  return {
    verdict: fail ? "fail" : error ? "error" : "pass",
    short: [judged && `${pass}/${pass + fail}`, unanswered && "?"].filter(Boolean).join(" "),
    long: [judged, unanswered].filter(Boolean).join(", ") || "No cases",
  };
}

function score(run, tool) {
  if (!casesOf(run, tool).length) return null;
  const { verdict, short, long } = tally(casesOf(run, tool));
  const text = `${run.name}: ${long}`;
  return element(
    "span",
    { className: `score ${verdict}`, role: "img", ariaLabel: text, title: text },
    short,
  );
}

// `filter` is "failing", for any eval, or "failing:" and the name of one.
function isFailing(tool, filter) {
  const chosen = (run) => filter === "failing" || filter === `failing:${run.name}`;
  return evals.some(
    (run) => chosen(run) && casesOf(run, tool).some((one) => one.verdict === "fail"),
  );
}

function toolName(label, ifMissing = "no longer in the specs") {
  if (label === null) return element("i", {}, "no call");
  if (!toolsByLabel.has(label))
    return element("span", {}, element("bdi", {}, label), faint(` (${ifMissing})`));
  return element(
    "a",
    { href: `#${new URLSearchParams({ tool: label })}`, className: "tool-link" },
    label,
  );
}

// A list that is drawn a part at a time, since there may be thousands of items.
function longList(items, drawItem, atOnce = CASES_AT_ONCE) {
  const list = element("ul", { className: "list" });
  const more = element("button", { className: "plain", type: "button" });
  const extend = (count) => {
    const added = items.slice(list.children.length, list.children.length + count).map(drawItem);
    list.append(...added);
    more.hidden = list.children.length === items.length;
    more.textContent = `Show more (${number(items.length - list.children.length)} left)`;
    return added[0];
  };
  more.onclick = () => {
    const scrolled = scrollY;
    Object.assign(extend(CASES_AT_ONCE), { tabIndex: -1 }).focus({ preventScroll: true });
    scrollTo(0, scrolled);
  };
  extend(atOnce);
  return element("div", {}, list, more);
}

function answerItem(run, { outcome, reason, calls, text, searches, times }, attempts) {
  const quoted = (content) => content && element("pre", { className: "written" }, content);
  const line = (...children) => element("p", {}, ...children);
  const missed = run.target === null ? "Not found" : !calls.length && "No call";
  const name = (outcome === "wrong-tool" && missed) || OUTCOMES[outcome];
  return element(
    "div",
    { className: "answer" },
    line(
      element("b", {}, name),
      attempts > 1 && faint(` in ${times} of ${attempts} attempts`),
      reason && `: ${reason}`,
    ),
    ...searches.map((query) => line(faint("Searched for "), query)),
    ...calls.flatMap((call) => [
      line(faint("Called "), toolName(call.tool, "not in the specs")),
      quoted(call.arguments),
    ]),
    text && line(faint("Wrote")),
    quoted(text),
  );
}

function caseItem(run, one, named) {
  const [sign, word] = VERDICTS[one.verdict];
  const before = one.change === "better" ? (one.before ?? []) : [];
  const answers = (list, attempts) => list.map((answer) => answerItem(run, answer, attempts));
  return element(
    "li",
    { className: "case" },
    element("span", { className: `mark ${one.verdict}`, role: "img", ariaLabel: word }, sign),
    element(
      "div",
      {},
      element(
        "p",
        {},
        element("bdi", { className: "prompt" }, one.prompt),
        " ",
        one.change && element("span", { className: `score ${one.change}` }, `got ${one.change}`),
        faint(` ${one.place}`),
      ),
      named && element("p", {}, faint("Expected "), toolName(one.tool)),
      ...answers(one.answers, one.attempts),
      before.length > 0 &&
        element("p", {}, faint(`At ${run.against?.revision ?? "the revision"}:`)),
      ...answers(before, one.attempts_before),
    ),
  );
}

// Its cases are drawn when it is first unfolded.
function foldedCases(run, title, cases) {
  if (!cases.length) return null;
  const fold = element("details", { className: "fold" }, element("summary", {}, title));
  fold.ontoggle = () => {
    fold.ontoggle = null;
    fold.append(longList(cases, (one) => caseItem(run, one, true)));
  };
  return fold;
}

const titleOf = (run) =>
  run.target === null
    ? "Search alone, with no model"
    : [run.target, run.model].filter(Boolean).join(" · ");

function casesOfTool(tool) {
  return evals
    .filter((run) => casesOf(run, tool).length)
    .map((run) => {
      const cases = casesOf(run, tool);
      const title = titleOf(run) + (evals.length > 1 ? ` (${run.file})` : "");
      const atOnce = Math.max(5, Math.min(CASES_AT_ONCE, withVerdict(cases, "fail").length));
      return element(
        "div",
        {},
        element("h3", {}, `${title}: ${tally(cases).long}`),
        longList(cases, (one) => caseItem(run, one, false), atOnce),
      );
    });
}

// The band is the interval, and the dot the rate.
function rateRow(label, { count, total, low, high }, className) {
  const [band, dot] = ["band", "dot"].map((name) => element("span", { className: name }));
  const share = total ? Math.min(1, count / total) : 0;
  Object.assign(band.style, { left: `${100 * low}%`, right: `${100 - 100 * high}%` });
  dot.style.left = `${100 * share}%`;
  return element(
    "tr",
    { className },
    element("th", { scope: "row" }, label),
    element("td", { className: "number share" }, total ? percent(share) : "–"),
    element("td", { className: "plot" }, element("span", { className: "track" }, band, dot)),
    element("td", { className: "number faint" }, `${percent(low).slice(0, -1)}–${percent(high)}`),
    element("td", { className: "number faint" }, `${number(count)}/${number(total)}`),
  );
}

function rateTable(run) {
  const rows = Object.entries(RATES).flatMap(([name, label]) => {
    const [now, before] = [run.rates[name], run.against?.rates[name]];
    if (!now && !before) return [];
    const none = element(
      "tr",
      {},
      element("th", { scope: "row" }, label),
      element("td", { className: "number" }, "–"),
    );
    return [now ? rateRow(label, now, name) : none, before && rateRow("before", before, "before")];
  });
  if (!rows.length) return element("p", {}, "No attempt was judged, so there are no rates.");
  const head = (text, colSpan) =>
    element("th", { scope: "col", className: "number", colSpan }, text);
  const heads = element("tr", {}, head("Rate", 2), head("95% interval", 2), head("Attempts", 1));
  return element(
    "table",
    { className: "rates" },
    element("thead", {}, heads),
    element("tbody", {}, ...rows),
  );
}

function comparison(run) {
  if (!run.against) return [];
  const { revision, better, worse, p_value: p, could_be_chance: chance } = run.against;
  const odds = `(p ${p < 0.001 ? "< 0.001" : `= ${Number(p.toPrecision(2))}`})`;
  const sentence =
    better + worse
      ? `${counted(better, "case")} got better and ${number(worse)} worse. That ${chance ? "could" : "is unlikely to"} be chance ${odds}.`
      : "No case got better or worse.";
  const changed = (change) => {
    const cases = run.cases.filter((one) => one.change === change);
    return foldedCases(run, `Got ${change} (${number(cases.length)})`, cases);
  };
  const parts = [
    element("h3", {}, `Against ${revision}`),
    element("p", {}, sentence),
    changed("worse"),
    changed("better"),
  ];
  return [element("div", { className: "against" }, ...parts)];
}

function confusion(run) {
  if (!run.confused.length) return [];
  const pair = ({ expected, called, count }) =>
    element(
      "li",
      { className: "pair" },
      element(
        "span",
        {},
        toolName(expected),
        " → ",
        called === null && run.target === null ? "nothing" : toolName(called, "not in the specs"),
      ),
      element("span", { className: "number" }, number(count)),
    );
  const title = `Confused: expected → ${run.target === null ? "found" : "called"}`;
  return [
    element(
      "div",
      { className: "confused" },
      element("h3", {}, title),
      longList(run.confused, pair, 5),
    ),
  ];
}

function evalCard(run) {
  const facts = [
    evals.length > 1 &&
      ![run.target ?? "search", run.model].includes(run.name) &&
      `Shown as "${run.name}"`,
    run.file,
    run.target !== null && run.search && "tools offered through search",
    run.target !== null &&
      `${number(run.input_tokens)} tokens in, ${number(run.output_tokens)} out`,
  ];
  const group = (title, cases, after = number(cases.length)) =>
    foldedCases(run, `${title} (${after})`, cases);
  const noCall = run.byTool.get(null) ?? [];
  const errors = run.cases.filter((one) =>
    one.answers.some((answer) => answer.outcome === "error"),
  );
  const cases = [
    element("h3", {}, tally(run.cases).long),
    group("Failing cases", withVerdict(run.cases, "fail")),
    group("No call is right", noCall, tally(noCall).long),
    group("Provider errors, neither pass nor failure", errors, counted(errors.length, "case")),
    group(
      "Tool no longer in the specs",
      run.cases.filter((one) => one.tool !== null && !toolsByLabel.has(one.tool)),
    ),
  ];
  return element(
    "section",
    { className: "eval" },
    element("h2", {}, titleOf(run)),
    element("p", { className: "faint" }, facts.filter(Boolean).join(" · ")),
    element(
      "div",
      { className: "parts" },
      element("div", {}, rateTable(run)),
      element("div", {}, element("div", {}, ...cases), ...comparison(run)),
      ...confusion(run),
    ),
  );
}

function drawEvals() {
  $("eval-cards").append(...evals.map(evalCard));
  const passed = evals
    .filter((run) => run.rates.passed?.total)
    .map(({ name, rates }) => `${name} ${percent(rates.passed.count / rates.passed.total)}`);
  $("headline").textContent = passed.length ? `(passed: ${passed.join(", ")})` : "";
  const sample = (verdict, text) => element("span", { className: `score ${verdict}` }, text);
  const entry = (mark, name, meaning) =>
    element("li", {}, mark, element("span", {}, element("b", {}, name), meaning));
  $("legend").append(entry(sample("fail", "2/3"), "cases passed: ", "Red if one fails."));
  if (evals.some((run) => run.cases.some((one) => one.verdict === "error"))) {
    $("legend").append(
      entry(sample("error", "?"), "no answer: ", "A provider's error is neither pass nor failure."),
    );
  }
  for (const run of evals) {
    const name = evals.length > 1 ? `Cases\n${run.name}` : "Cases";
    $("heads").append(element("th", { className: "scored", scope: "col" }, name));
    if (evals.length > 1)
      $("cases").append(new Option(`failing on ${run.name}`, `failing:${run.name}`));
  }
}
