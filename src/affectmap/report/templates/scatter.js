// A square plot of the shown rows. Points are on a canvas and the marker above it, so selecting redraws none.
import { everyRow } from "data";
import { makeInteractive, selectedIn, zoomable } from "plot";
import { colourOf, events, state } from "state";

const MARGIN = { left: 46, right: 6, top: 6, bottom: 38 };
const REACH = 18; // pixels from a point within which a click finds it
const MOST_DOTS = 4000; // more are written straight into the pixels, which is far faster
const drawingOrder = d3.shuffle([...everyRow]); // or the last group would cover the others
let plots = 0;

const knownPixels = new Map();
function pixelOf(colour) {
  if (!knownPixels.has(colour)) {
    const { r, g, b } = d3.rgb(colour);
    knownPixels.set(colour, new Uint32Array(Uint8Array.of(r, g, b, 200).buffer)[0]);
  }
  return knownPixels.get(colour);
}

function padded([low, high]) {
  const padding = (high - low || 1) * 0.035;
  return [low - padding, high + padding];
}

/** Returns a function that sets the axes, each as { name, limits, values }. */
export function scatter(host, { hasDiagonal = false, buttons } = {}) {
  host
    .classed("plot scatter", true)
    .attr("tabindex", 0)
    .attr("role", "application")
    .attr("aria-describedby", "plot-keys");
  const canvas = host.append("canvas").node();
  const svg = host.append("svg").attr("aria-hidden", true);
  const [bottom, left] = [svg.append("g"), svg.append("g")];
  const [xTitle, yTitle] = [0, 1].map(() => svg.append("text").attr("class", "title").attr("text-anchor", "middle"));
  const diagonal = hasDiagonal ? svg.append("line").attr("class", "diagonal") : d3.select(null);
  const marker = svg.append("circle").attr("class", "marker").attr("r", 7);
  const zoom = zoomable(host, draw).scaleExtent([1, 64]);
  let across,
    up,
    x,
    y,
    sight,
    size,
    drawn = [],
    inSight = [];

  const px = (row) => x(across.values[row]);
  const py = (row) => y(up.values[row]);
  const isDrawn = (row) => state.isShown[row] && across.values[row] !== null && up.values[row] !== null;
  const isWithin = (value, [low, high]) => value >= low && value <= high;
  const isInSight = (row) => isWithin(across.values[row], sight.across) && isWithin(up.values[row], sight.up);

  function drawDots(context, rows) {
    const radius = Math.min(5, (size / 50) * rows.length ** -0.16);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.globalAlpha = 0.72;
    for (const row of rows) {
      context.fillStyle = colourOf(row);
      context.beginPath();
      context.arc(px(row), py(row), radius, 0, 2 * Math.PI);
      context.fill();
    }
  }

  function drawPixels(context, rows) {
    const image = context.createImageData(canvas.width, canvas.height);
    const [pixels, side] = [new Uint32Array(image.data.buffer), Math.round(2 * devicePixelRatio)];
    for (const row of rows) {
      const colour = pixelOf(colourOf(row));
      const corner =
        Math.round((py(row) - 1) * devicePixelRatio) * canvas.width + Math.round((px(row) - 1) * devicePixelRatio);
      for (let down = 0; down < side; down += 1) {
        for (let right = 0; right < side; right += 1) pixels[corner + down * canvas.width + right] = colour;
      }
    }
    context.putImageData(image, 0, 0);
  }

  function draw() {
    size = host.node().clientWidth;
    if (!size) return; // its view is hidden
    const [right, floor] = [size - MARGIN.right, size - MARGIN.bottom];
    const frame = [
      [MARGIN.left, MARGIN.top],
      [right, floor],
    ];
    const transform = d3.zoomTransform(host.node());
    zoom.extent(frame).translateExtent(frame);
    x = transform.rescaleX(d3.scaleLinear().domain(padded(across.limits)).range([MARGIN.left, right]));
    y = transform.rescaleY(d3.scaleLinear().domain(padded(up.limits)).range([floor, MARGIN.top]));
    sight = { across: x.domain(), up: y.domain() };
    bottom.attr("transform", `translate(0,${floor})`).call(
      d3
        .axisBottom(x)
        .ticks(5)
        .tickSize(MARGIN.top - floor)
        .tickPadding(6),
    );
    left.attr("transform", `translate(${MARGIN.left},0)`).call(
      d3
        .axisLeft(y)
        .ticks(5)
        .tickSize(MARGIN.left - right)
        .tickPadding(4),
    );
    xTitle
      .attr("x", (MARGIN.left + right) / 2)
      .attr("y", size - 5)
      .text(across.name);
    yTitle.attr("transform", `translate(8,${floor / 2}) rotate(-90)`).text(up.name);
    const [from, to] = [Math.max(x.domain()[0], y.domain()[0]), Math.min(x.domain()[1], y.domain()[1])];
    diagonal
      .attr("x1", x(from))
      .attr("y1", y(from))
      .attr("x2", x(to))
      .attr("y2", y(to))
      .attr("display", from < to ? null : "none");
    drawn = drawingOrder.filter(isDrawn);
    host.attr("aria-label", `${up.name} against ${across.name}, ${drawn.length} points. The table has the same rows.`);
    inSight = drawn.filter(isInSight);
    canvas.width = canvas.height = size * devicePixelRatio;
    (inSight.length > MOST_DOTS ? drawPixels : drawDots)(canvas.getContext("2d"), inSight);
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

  function rowAt(atX, atY) {
    const distances = inSight.map((row) => (px(row) - atX) ** 2 + (py(row) - atY) ** 2);
    const nearest = d3.scan(distances);
    return distances[nearest] <= REACH ** 2 ? inSight[nearest] : undefined;
  }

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
