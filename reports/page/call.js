// One call on a scale of its own, so that 2 ms and 15 minutes are both readable.

/** @param {Call} call */
function headline(call) {
  const ending = { ok: "ended ok after", error: "failed after", hung: "was still hung after" }[call.outcome];
  const standsFor = call.count ? `, the slowest of ${call.count} like it` : "";
  return `${call.workload} at ${describe(call.from, 0.01)} ${ending} ${describe(call.to - call.from, Math.min(1, (call.to - call.from) / 100))}${standsFor}`;
}

/** @param {Firing} firing @param {Call} call */
function tellFiring(firing, call) {
  const after = firing.at - (firing.since ?? call.from);
  const took = describe(after, Math.min(1, after / 1000));
  if (firing.layer === "os") return `the kernel gave up after ${took}`;
  return `fired after ${took}${firing.limit ? `; set to ${describe(firing.limit, 0.001)}` : ""}`;
}

/** @param {Span} span */
function tellSpan([, from, to, connection]) {
  return `${describe(to - from, Math.min(1, (to - from) / 100))}${connection ? `, connection ${connection}` : ""}`;
}

/** @param {Call} call */
function tellCall(call) {
  const longest = call.spans.reduce(
    (one, other) => (other[2] - other[1] > one[2] - one[1] ? other : one),
    call.spans[0],
  );
  const timers = (call.fired ?? []).map((firing) => `${firing.layer}: ${tellFiring(firing, call)}`);
  return [headline(call), longest && `${longest[0]}: ${tellSpan(longest)}`, ...timers, call.error]
    .filter(Boolean)
    .join("\n");
}

/** @param {Element} parent @param {Call} call */
function drawCall(parent, call) {
  const ROW = 17;
  const end = RIGHT - 290;
  const fired = call.fired ?? [];
  const last = Math.max(call.to, ...fired.map((firing) => (firing.since ?? 0) + (firing.limit ?? 0)));
  /** @param {number} time */
  const x = (time) => GUTTER + ((Math.max(time, call.from) - call.from) / (last - call.from || 1)) * (end - GUTTER);
  addHtml(parent, "div", "chosen", headline(call));
  if (call.error) addHtml(parent, "div", "quiet", call.error);
  if (call.undecided) addHtml(parent, "div", "quiet", "The evidence does not show all the timeouts that fired.");
  const svg = add(parent, "svg", { viewBox: `0 0 ${WIDTH} ${(call.spans.length + fired.length) * ROW + 6}` });
  let y = 12;
  for (const span of call.spans) {
    words(svg, span[0], GUTTER - 10, y, "end");
    bar(svg, `span ${span[0]}`, x(span[1]), Math.max(x(span[2]), x(span[1]) + 2), y);
    words(svg, tellSpan(span), end + 14, y, "start", "");
    y += ROW;
  }
  for (const firing of fired) {
    words(svg, `${firing.layer} timer`, GUTTER - 10, y, "end");
    bar(svg, "idle", x(firing.since ?? call.from), x(firing.at), y);
    if (firing.since !== null && firing.limit) sign(svg, "limit", x(firing.since + firing.limit), y);
    sign(svg, "fired", x(firing.at), y);
    words(svg, tellFiring(firing, call), end + 14, y, "start", "");
    y += ROW;
  }
}
