// The parts of a timeline: which rows share a lane, what is drawn for them, and the waveform.
import { channel, end, isScored, labelled, leading, start, textOf, unfamiliar } from "data";

// Pixels. A lane has its name, then its turns, then its scores.
export const [NAME, TURNS, NARROWEST_WORDS] = [19, 18, 40];
const TOUCHING_SECONDS = 0.02;
const POOL_PIXELS = 5;
const [speakers, transcripts] = ["speaker", "text"].map(labelled);

/** A lane for each speaker and channel, in the order in which they first speak. */
export function lanesOf(rows) {
  const hasChannels = new Set(rows.map((row) => channel[row]).filter(Boolean)).size > 1;
  const nameOf = (row) =>
    [textOf(speakers, row), hasChannels && channel[row] && `channel ${channel[row]}`].filter(Boolean).join(", ");
  const sorted = rows.toSorted((one, other) => start[one] - start[other] || end[one] - end[other]);
  const lanes = new Map();
  for (const row of sorted) {
    const name = nameOf(row);
    if (!lanes.has(name)) lanes.set(name, { name, steps: [] });
    lanes.get(name).steps.push({ row, from: start[row], to: end[row] });
  }
  for (const { steps } of lanes.values()) {
    // Overlapping windows meet halfway. A line goes on only from one scored row into another that touches it.
    d3.pairs(steps, (before, step) => {
      if (step.from > before.to + TOUCHING_SECONDS || step.to < before.to) return;
      before.to = step.from = Math.max((step.from + before.to) / 2, before.from);
      step.isJoined = isScored(before.row) && isScored(step.row);
    });
  }
  return [...lanes.values()];
}

/**
 * Steps as they are drawn, each with its `rows` and its `left` and `right` in pixels. Those too short to see are
 * pooled with their neighbours, but never across a gap that would show.
 */
function pooled(steps, x) {
  const pools = [];
  for (const { row, from, to, isJoined } of steps) {
    const [left, right, last] = [x(from), x(to), pools.at(-1)];
    if (last && right - last.left <= POOL_PIXELS && left - last.right < 1) {
      last.rows.push(row);
      last.right = Math.max(last.right, right);
    } else {
      pools.push({ rows: [row], left, right, isJoined: isJoined && Boolean(last) });
    }
  }
  return pools;
}

const rounded = (value) => Math.round(value * 10) / 10;

/** `height` gives the pixel for a pool's rows. */
const line = (pools, height) =>
  pools
    .map(
      ({ rows, left, right, isJoined }) =>
        `${isJoined ? "L" : "M"}${rounded(left)},${rounded(height(rows))}H${rounded(right)}`,
    )
    .join("");

function boxes(pools, top, bottom, gap = 0) {
  return pools
    .map(
      ({ rows, left, right }) =>
        `M${rounded(left)},${rounded(top(rows))}H${rounded(Math.max(right - gap, left + 0.5))}V${rounded(bottom(rows))}H${rounded(left)}Z`,
    )
    .join("");
}

const triangles = (pools, top) =>
  pools.map(({ left, right }) => `M${rounded((left + right) / 2)},${top}l4,7h-8Z`).join("");

/** A turn's words may run on until the speaker's next turn. */
function writeWords(host, steps, x, top) {
  steps.forEach(({ row, from }, index) => {
    const width = x(steps[index + 1]?.from ?? x.domain()[1]) - x(from);
    if (!textOf(transcripts, row) || width < NARROWEST_WORDS) return;
    const words = host.select(".words").append("span").text(textOf(transcripts, row));
    words.attr("style", `top: ${top}px; left: ${x(from)}px; max-width: ${width}px`);
  });
}

/** `x` is clamped to the part of the recording that is in sight. */
export function drawLane(host, { name, steps: all, top }, height, x, measures) {
  const [[first, last], [left, right], [lowest, highest]] = [x.domain(), x.range(), leading[0].limits];
  const steps = all.filter(({ from, to }) => to > first && from < last);
  const those = (test) => {
    const chosen = steps.filter(({ row }) => test(row));
    return pooled(chosen, x);
  };
  const group = host.select("svg").append("g").attr("class", "lane");
  const path = (kind, shape) => group.append("path").attr("class", kind).attr("d", shape);
  const [turnsTop, turnsBottom, floor] = [top + NAME, top + NAME + TURNS, top + height - 5];
  const y = d3.scaleLinear().domain([lowest, highest]).clamp(true);
  y.range([floor, turnsBottom + 10]);

  const title = group.append("text").attr("class", "title").text(name);
  title.attr("x", left).attr("y", turnsTop - 5);
  const axis = d3.axisLeft(y).tickValues([lowest, (lowest + highest) / 2, highest]);
  axis.tickFormat(d3.format("~g")).tickSize(left - right);
  group.append("g").attr("transform", `translate(${left},0)`).call(axis);

  const edges = [() => turnsTop, () => turnsBottom];
  const [unscored, strange] = [those((row) => !isScored(row)), those((row) => unfamiliar[row])];
  path("turns", boxes(those(isScored), ...edges, 1));
  path("unscored", boxes(unscored, ...edges, 1));
  path("unfamiliar", triangles(strange, turnsBottom + 1));
  writeWords(host, steps, x, turnsTop);

  const known = (values) => those((row) => values[row] !== null);
  const heightOf = (values) => (rows) => y(d3.mean(rows, (row) => values[row]));
  for (const { low, high, colour } of measures.filter((measure) => measure.low)) {
    path("band", boxes(known(low), heightOf(high), heightOf(low))).attr("fill", colour);
  }
  for (const { values, colour } of measures) path("line", line(known(values), heightOf(values))).attr("stroke", colour);
}

/** The loudest of the `peaks`, each `step` seconds long, behind each pixel. */
export function waveform(peaks, step, x, height) {
  const [left, right] = x.range();
  const levels = d3.range(left, right).map((pixel) => {
    const first = Math.floor(x.invert(pixel) / step);
    return d3.max(peaks.subarray(first, Math.max(first + 1, Math.floor(x.invert(pixel + 1) / step)))) ?? 0;
  });
  const reach = (level) => rounded(0.4 + (level / 255) * (height / 2 - 2));
  return d3
    .area()
    .x((_, index) => left + index)
    .y0((level) => height / 2 - reach(level))
    .y1((level) => height / 2 + reach(level))(levels);
}
