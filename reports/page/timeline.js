// Puts a run's lanes together, and lets the reader zoom. A scenario's timelines share one view.

/** @param {View} view @param {number} from @param {number} to */
function show(view, from, to) {
  const length = Math.min(Math.max(to - from, 1e-4), view.whole);
  view.from = Math.min(Math.max(from, 0), view.whole - length);
  view.to = view.from + length;
  for (const redraw of view.redraw) redraw();
}

/** @param {Element} parent @param {Run} run */
function drawLegend(parent, run) {
  const legend = addHtml(parent, "div", "legend");
  /** @param {string} text */
  const entry = (text) => {
    const item = addHtml(legend, "span");
    const svg = add(item, "svg", { viewBox: "0 0 24 12" });
    item.append(text);
    return svg;
  };
  for (const what of ["acquire", "validate", "connect", "statement"]) bar(entry(what), `span ${what}`, 0, 24, 6);
  /** @type {[keyof typeof SIGNS, string][]} */
  const signs = [
    ["ok", "ok"],
    ["error", "error or reset"],
    ["hung", "hung"],
    ["fired", "timer fired"],
    ["limit", "timer's setting"],
    ["hit", "hit by a fault"],
    ["retransmission", "retransmission"],
    ["probe", "keepalive"],
  ];
  for (const [kind, text] of signs) sign(entry(text), kind, 16, 6);
  for (const [name, points] of Object.entries(run.counts)) {
    if (points.length > 0) bar(entry(`count by the ${name}`), `count ${name}`, 0, 24, 6);
  }
}

/** Dragging picks a stretch, and the wheel with Ctrl zooms. @param {SVGElement} svg @param {View} view */
function allowZoom(svg, view) {
  /** @param {MouseEvent} event */
  const xOf = (event) =>
    ((event.clientX - svg.getBoundingClientRect().left) / svg.getBoundingClientRect().width) * WIDTH;
  /** @param {number} x */
  const timeAt = (x) => view.from + ((x - GUTTER) / (RIGHT - GUTTER)) * (view.to - view.from);
  svg.addEventListener("pointerdown", (down) => {
    const selection = add(svg, "rect", { class: "selection", y: 0, height: "100%", "pointer-events": "none" });
    const dragging = new AbortController();
    /** @param {MouseEvent} event */
    const edges = (event) => [xOf(down), xOf(event)].sort((one, other) => one - other);
    addEventListener(
      "pointermove",
      (event) => {
        const [left, right] = edges(event);
        selection.setAttribute("x", String(left));
        selection.setAttribute("width", String(right - left));
      },
      { signal: dragging.signal },
    );
    addEventListener(
      "pointerup",
      (event) => {
        dragging.abort();
        selection.remove();
        const [left, right] = edges(event);
        if (right - left > 4) show(view, timeAt(left), timeAt(right));
      },
      { signal: dragging.signal },
    );
  });
  svg.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const [at, factor] = [timeAt(xOf(event)), event.deltaY > 0 ? 1.4 : 1 / 1.4];
    show(view, at - (at - view.from) * factor, at + (view.to - at) * factor);
  });
}

/** @param {Element} figure @param {Run} run @param {View} view */
function drawTimeline(figure, run, view) {
  const longest = run.calls.reduce(
    (one, other) => (other.to - other.from > one.to - one.from ? other : one),
    run.calls[0],
  );
  let chosen = run.calls.find((call) => call.id === run.focus) ?? longest;
  const controls = addHtml(figure, "div");
  /** @param {string} text @param {(length: number) => [number, number]} stretch */
  const button = (text, stretch) =>
    addHtml(controls, "button", "", text).addEventListener("click", () => show(view, ...stretch(view.to - view.from)));
  button("Whole run", () => [0, view.whole]);
  if (chosen)
    button("This call", () => [
      chosen.from - (chosen.to - chosen.from) / 20,
      chosen.to + (chosen.to - chosen.from) / 20,
    ]);
  button("Zoom in", (length) => [view.from + length / 4, view.to - length / 4]);
  button("Zoom out", (length) => [view.from - length / 2, view.to + length / 2]);
  button("←", (length) => [view.from - length / 2, view.to - length / 2]);
  button("→", (length) => [view.from + length / 2, view.to + length / 2]);
  const thinned = run.calls.length < run.total_calls ? ` ${run.calls.length} calls stand for ${run.total_calls}.` : "";
  const cut =
    run.connections.length < run.total_connections
      ? ` ${run.connections.length} of ${run.total_connections} connections are drawn.`
      : "";
  addHtml(
    controls,
    "span",
    "quiet",
    `Higher calls took longer. Drag to zoom; click a call to open it.${thinned}${cut}`,
  );
  const svg = add(figure, "svg", {
    class: "plot",
    role: "img",
    "aria-label": "Faults, calls, connections, DNS answers and counts over time",
  });
  drawLegend(figure, run);
  const detail = addHtml(figure, "div");
  allowZoom(svg, view);

  const redraw = () => {
    svg.replaceChildren();
    detail.replaceChildren();
    const labels = add(svg, "g");
    const window = add(svg, "svg", { x: GUTTER - 8, width: WIDTH - GUTTER + 8 });
    const plot = add(window, "g", { transform: `translate(${8 - GUTTER})` });
    // Far outside the view, exact places do not matter, and long dashed lines are slow.
    /** @param {number} time */
    const x = (time) =>
      Math.min(
        Math.max(GUTTER + ((Math.max(time, 0) - view.from) / (view.to - view.from)) * (RIGHT - GUTTER), -50),
        WIDTH + 50,
      );
    const canvas = { labels, plot, x, view, run };
    let bottom = drawCalls(canvas, drawFaults(canvas, drawTests(canvas, 2)), chosen, (call) => {
      chosen = call;
      redraw();
    });
    for (const lane of [drawConnections, drawRoles, drawDns, drawCounts]) bottom = lane(canvas, bottom);
    for (const [time, text] of ticks(view.from, view.to)) {
      add(labels, "line", { class: "grid", x1: x(time), x2: x(time), y1: 0, y2: bottom });
      words(labels, text, x(time), bottom + 9, x(time) > RIGHT - 30 ? "end" : "middle", "tick");
    }
    window.setAttribute("height", String(bottom));
    svg.setAttribute("viewBox", `0 0 ${WIDTH} ${bottom + 22}`);
    if (chosen) drawCall(detail, chosen);
  };
  view.redraw.push(redraw);
  redraw();
}

showTips();
for (const section of document.querySelectorAll(".scenario")) {
  const figures = [...section.querySelectorAll(".timeline")];
  /** @type {Run[]} */
  const runs = figures.map((figure) => JSON.parse(figure.querySelector(".data")?.textContent ?? ""));
  const whole = Math.max(...runs.map((run) => run.elapsed), 0.001);
  const longest = runs.flatMap((run) => run.calls).reduce((most, call) => Math.max(most, call.to - call.from), 0);
  const view = { from: 0, to: whole, whole, longest, redraw: [] };
  for (const [i, figure] of figures.entries()) drawTimeline(figure, runs[i], view);
}
