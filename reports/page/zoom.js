// Moving a view: by dragging, by the wheel, and by buttons.

/** @param {View} view @param {number} from @param {number} to */
function show(view, from, to) {
  const length = Math.min(Math.max(to - from, 1e-4), view.whole);
  view.from = Math.min(Math.max(from, 0), view.whole - length);
  view.to = view.from + length;
  for (const redraw of view.redraw) redraw();
}

/**
 * Dragging picks a stretch, and the wheel with Ctrl zooms.
 * @param {SVGElement} svg @param {(x: number) => number} timeAt @param {View} view @param {Zoom} zoom
 */
function allowZoom(svg, timeAt, view, zoom) {
  /** @param {MouseEvent} event */
  const xOf = (event) => event.clientX - svg.getBoundingClientRect().left;
  svg.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    const selection = add(svg, "rect", { class: "selection", y: 0, height: "100%", "pointer-events": "none" });
    const dragging = new AbortController();
    const { signal } = dragging;
    signal.addEventListener("abort", () => selection.remove());
    /** @param {MouseEvent} event */
    const edges = (event) => [xOf(down), xOf(event)].sort((one, other) => one - other);
    /** @param {MouseEvent} event */
    const follow = (event) => {
      const [left, right] = edges(event);
      selection.setAttribute("x", String(left));
      selection.setAttribute("width", String(right - left));
    };
    /** @param {MouseEvent} event */
    const finish = (event) => {
      dragging.abort();
      const [left, right] = edges(event);
      if (right - left > 4) zoom(timeAt(left), timeAt(right));
    };
    addEventListener("pointermove", follow, { signal });
    addEventListener("pointerup", finish, { signal });
    // The browser has taken the touch for a scroll.
    addEventListener("pointercancel", () => dragging.abort(), { signal });
  });
  svg.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const [at, factor] = [timeAt(xOf(event)), event.deltaY > 0 ? 1.4 : 1 / 1.4];
    zoom(at - (at - view.from) * factor, at + (view.to - at) * factor);
  });
}

/**
 * Each way to move the view, by the name of its button.
 * @param {View} view @param {() => Call | undefined} chosen @param {Zoom} zoom @returns {Record<string, () => void>}
 */
function viewActions(view, chosen, zoom) {
  const length = () => view.to - view.from;
  /** Pressed again, it looks ten times closer. @param {"from" | "to"} end @param {number} before */
  const closeUp = (end, before) => () => {
    const call = chosen();
    if (!call) return;
    const isThere =
      Math.abs(view.from + length() * before - call[end]) < length() / 5 && length() < call.to - call.from;
    const near = isThere ? length() / 10 : Math.min((call.to - call.from) / 2, 5);
    zoom(call[end] - near * before, call[end] + near * (1 - before));
  };
  return {
    "Whole run": () => zoom(0, view.whole),
    "This call": () => {
      const call = chosen();
      if (call) zoom(call.from - (call.to - call.from) / 20, call.to + (call.to - call.from) / 20);
    },
    "Its start": closeUp("from", 0.1),
    "Its end": closeUp("to", 0.9),
    "Zoom in": () => zoom(view.from + length() / 4, view.to - length() / 4),
    "Zoom out": () => zoom(view.from - length() / 2, view.to + length() / 2),
    Earlier: () => zoom(view.from - length() / 2, view.to - length() / 2),
    Later: () => zoom(view.from + length() / 2, view.to + length() / 2),
  };
}
