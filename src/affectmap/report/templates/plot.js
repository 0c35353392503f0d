// What the scatter plots and the timeline share: zooming, pointing, keys and legends.
import { detailsOf, figure, labelled, leading, nameOf, textOf } from "data";
import { play, select, state } from "state";

const tooltip = document.getElementById("tooltip");
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS = { "+": 2, "=": 2, "-": 0.5, 0: 0 };

function point(host, row, { clientX, clientY }) {
  host.classed("on-row", row !== undefined);
  tooltip.hidden = row === undefined;
  if (tooltip.hidden) return;
  const scores = leading
    .filter(({ values }) => values[row] !== null)
    .map((each) => `${each.name} ${figure(each, each.values[row])}`);
  tooltip.textContent = [nameOf(row), detailsOf(row), scores.join(", "), textOf(labelled("text"), row).slice(0, 200)]
    .filter(Boolean)
    .join("\n");
  tooltip.style.left = `${Math.max(0, Math.min(clientX + 12, document.body.clientWidth - tooltip.offsetWidth - 8))}px`;
  tooltip.style.top = `${clientY - tooltip.offsetHeight - 12}px`;
}

/** The wheel and one finger are left to the page. Ctrl with the wheel, or two fingers, zoom. */
export function zoomable(host, draw) {
  const zoom = d3
    .zoom()
    .clickDistance(5)
    .filter(() => (d3.event.type === "wheel" ? d3.event.ctrlKey : !d3.event.button));
  const spareOneFinger = (event) => event.touches.length < 2 && event.stopImmediatePropagation();
  host.node().addEventListener("touchmove", spareOneFinger, { capture: true, passive: true });
  host.call(zoom.on("zoom", draw)).on("dblclick.zoom", null);
  return zoom;
}

/**
 * `rowAt(x, y)` finds the row under a pointer, `rowToward(dx, dy)` the next one for an arrow key, and
 * `zoomBy(factor)` zooms, all the way out for 0. `buttons` are the view's zoom buttons, if it has any.
 */
export function makeInteractive(host, { rowAt, rowToward, zoomBy, buttons }) {
  const pointed = () => rowAt(...d3.mouse(host.node()));
  host
    .on("pointermove", () => d3.event.pointerType === "mouse" && point(host, pointed(), d3.event))
    .on("pointerleave", () => point(host, undefined, d3.event))
    .on("click", () => {
      const row = pointed();
      if (row !== undefined) play(row);
    })
    .on("keydown", () => {
      const { key, ctrlKey, metaKey, altKey } = d3.event;
      if (ctrlKey || metaKey || altKey) return;
      if (key in ARROWS) {
        const row = rowToward(...ARROWS[key]);
        if (row !== undefined) select(row);
      } else if (key in ZOOM_KEYS) zoomBy(ZOOM_KEYS[key]);
      else if (key === "Enter" || key === " ") document.getElementById("play").click();
      else return;
      d3.event.preventDefault();
    });
  buttons?.on("click", function () {
    zoomBy(Number(this.dataset.zoom));
  });
  addEventListener(
    "scroll",
    () => {
      tooltip.hidden = true;
    },
    { passive: true },
  );
}

export const selectedIn = (isDrawn) => (state.selected !== null && isDrawn(state.selected) ? state.selected : null);

/** A toggle for each entry of { key, name, colour, note, isOn }. They are kept, so the focus is too. */
export function drawLegend(host, entries, toggle) {
  const buttons = host.selectAll("button").data(entries, ({ key }) => key);
  buttons.exit().remove();
  const added = buttons.enter().append("button").attr("type", "button").on("click", toggle);
  added
    .append("span")
    .attr("class", "dot")
    .style("--colour", ({ colour }) => colour);
  added.append("span").text(({ name }) => name);
  added.append("small");
  added
    .merge(buttons)
    .order()
    .attr("aria-pressed", ({ isOn }) => isOn)
    .select("small")
    .text(({ note }) => note);
}
