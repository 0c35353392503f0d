// A square plot of the shown rows. Points are on a canvas and the marker above it, so selecting redraws none.
import { makeInteractive, selectedIn, zoomable } from "plot";
import { colourOf, events, state } from "state";

const MARGIN = { left: 46, right: 6, top: 6, bottom: 38 };
const REACH = 18; // pixels from a point within which a click finds it
const MOST_ROUND_POINTS = 5000; // squares draw several times faster
let plots = 0;

function padded([low, high]) {
  const padding = (high - low || 1) * 0.035;
  return [low - padding, high + padding];
}

/** Returns a function that sets the axes, each as { name, limits, values }. */
export function scatter(host, { hasDiagonal = false, buttons } = {}) {
  host.classed("plot scatter", true).attr("tabindex", 0).attr("role", "application").attr("aria-describedby", "plot-keys");
  const canvas = host.append("canvas").node();
  const svg = host.append("svg").attr("aria-hidden", true);
  const [bottom, left] = [svg.append("g"), svg.append("g")];
  const [xTitle, yTitle] = [0, 1].map(() => svg.append("text").attr("class", "title").attr("text-anchor", "middle"));
  const diagonal = hasDiagonal ? svg.append("line").attr("class", "diagonal") : d3.select(null);
  const marker = svg.append("circle").attr("class", "marker").attr("r", 7);
  const zoom = zoomable(host, draw).scaleExtent([1, 64]);
  let across, up, x, y, size, tree, drawn = [];

  const px = (row) => x(across.values[row]);
  const py = (row) => y(up.values[row]);
  const isDrawn = (row) => state.isShown[row] && across.values[row] !== null && up.values[row] !== null;
  const isInSight = (row) => px(row) >= MARGIN.left && px(row) <= size - MARGIN.right && py(row) >= MARGIN.top && py(row) <= size - MARGIN.bottom;

  function drawPoints() {
    canvas.width = canvas.height = size * devicePixelRatio;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    const rows = drawn.filter(isInSight);
    const radius = Math.max(1, Math.min(5, (size / 400) * 8 * rows.length ** -0.16));
    context.globalAlpha = rows.length > MOST_ROUND_POINTS ? 0.5 : 0.72;
    for (const row of rows) {
      context.fillStyle = colourOf(row);
      if (rows.length > MOST_ROUND_POINTS) {
        context.fillRect(Math.round(px(row)) - 1, Math.round(py(row)) - 1, 2, 2);
      } else {
        context.beginPath();
        context.arc(px(row), py(row), radius, 0, 2 * Math.PI);
        context.fill();
      }
    }
  }

  function draw() {
    size = host.node().clientWidth;
    const [right, floor] = [size - MARGIN.right, size - MARGIN.bottom];
    const frame = [[MARGIN.left, MARGIN.top], [right, floor]];
    const transform = d3.zoomTransform(host.node());
    zoom.extent(frame).translateExtent(frame);
    x = transform.rescaleX(d3.scaleLinear().domain(padded(across.limits)).range([MARGIN.left, right]));
    y = transform.rescaleY(d3.scaleLinear().domain(padded(up.limits)).range([floor, MARGIN.top]));
    bottom.attr("transform", `translate(0,${floor})`).call(d3.axisBottom(x).ticks(5).tickSize(MARGIN.top - floor).tickPadding(6));
    left.attr("transform", `translate(${MARGIN.left},0)`).call(d3.axisLeft(y).ticks(5).tickSize(MARGIN.left - right).tickPadding(4));
    xTitle.attr("x", (MARGIN.left + right) / 2).attr("y", size - 5).text(across.name);
    yTitle.attr("transform", `translate(8,${floor / 2}) rotate(-90)`).text(up.name);
    const [from, to] = [Math.max(x.domain()[0], y.domain()[0]), Math.min(x.domain()[1], y.domain()[1])];
    diagonal.attr("x1", x(from)).attr("y1", y(from)).attr("x2", x(to)).attr("y2", y(to)).attr("display", from < to ? null : "none");
    drawn = state.shown.filter(isDrawn);
    tree = null;
    host.attr("aria-label", `${up.name} against ${across.name}, ${drawn.length} points. The table has the same rows.`);
    drawPoints();
    mark();
  }

  function mark() {
    const row = selectedIn((each) => isDrawn(each) && isInSight(each));
    marker.attr("display", row === null ? "none" : null);
    if (row !== null) marker.attr("cx", px(row)).attr("cy", py(row));
  }

  function centreOn(row) {
    const transform = d3.zoomTransform(host.node());
    host.call(zoom.translateTo, ...transform.invert([px(row), py(row)]));
  }

  function zoomBy(factor) {
    host.call(zoom.scaleBy, factor);
    if (selectedIn(isDrawn) !== null) centreOn(state.selected);
  }

  /** The nearest point in that direction, where a step aside counts threefold. The first key finds the middle one. */
  function rowToward(dx, dy) {
    const from = selectedIn(isDrawn);
    const [fromX, fromY] = from === null ? [size / 2, size / 2] : [px(from), py(from)];
    const distances = drawn.map((row) => {
      const [right, down] = [px(row) - fromX, py(row) - fromY];
      const [ahead, aside] = [right * dx + down * dy, Math.abs(right * dy + down * dx)];
      return from === null ? Math.hypot(right, down) : ahead > 0 ? ahead + 3 * aside : NaN;
    });
    return drawn[d3.scan(distances)];
  }

  const rowAt = (atX, atY) => (tree ??= d3.quadtree(drawn.filter(isInSight), px, py)).find(atX, atY, REACH);
  makeInteractive(host, { rowAt, rowToward, zoomBy, buttons });
  plots += 1;
  events.on(`filter.scatter${plots}`, draw).on(`select.scatter${plots}`, () => {
    if (selectedIn(isDrawn) !== null && !isInSight(state.selected)) centreOn(state.selected);
    mark();
  });
  new ResizeObserver(() => host.node().clientWidth !== size && draw()).observe(host.node());

  return (newAcross, newUp) => {
    [across, up] = [newAcross, newUp];
    if (size) host.call(zoom.transform, d3.zoomIdentity);
  };
}
