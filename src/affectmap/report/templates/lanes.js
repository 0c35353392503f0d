// The shapes of a timeline, as SVG paths: which rows share a lane, and what is drawn for them.
import { channel, end, isScored, labelled, start, textOf } from "data";

const TOUCHING_SECONDS = 0.02;
const speakers = labelled("speaker");

/** A lane for each speaker and channel, in the order in which they first speak. */
export function lanesOf(rows) {
  const hasChannels = new Set(rows.map((row) => channel[row]).filter(Boolean)).size > 1;
  const nameOf = (row) => [textOf(speakers, row), hasChannels && channel[row] && `channel ${channel[row]}`].filter(Boolean).join(", ");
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

const rounded = (value) => Math.round(value * 10) / 10;

/** `x` is clamped to the plot. */
export function line(steps, x, y, values) {
  return steps.filter(({ row }) => values[row] !== null).map(({ row, from, to, isJoined }, index) => (
    `${index && isJoined ? "L" : "M"}${rounded(x(from))},${rounded(y(values[row]))}H${rounded(x(to))}`
  )).join("");
}

export function boxes(steps, x, top, bottom, gap = 0) {
  return steps.map(({ row, from, to }) => {
    const [left, right] = [rounded(x(from)), rounded(Math.max(x(to) - gap, x(from) + 0.5))];
    return `M${left},${rounded(top(row))}H${right}V${rounded(bottom(row))}H${left}Z`;
  }).join("");
}

export const triangles = (steps, x, top) => steps.map(({ from, to }) => `M${rounded((x(from) + x(to)) / 2)},${top}l4,7h-8Z`).join("");

/** The loudest of the `peaks`, each `step` seconds long, behind each pixel. */
export function waveform(peaks, step, x, height) {
  const [left, right] = x.range();
  const levels = d3.range(left, right).map((pixel) => {
    const first = Math.floor(x.invert(pixel) / step);
    return d3.max(peaks.subarray(first, Math.max(first + 1, Math.floor(x.invert(pixel + 1) / step)))) ?? 0;
  });
  const reach = (level) => rounded(0.4 + (level / 255) * (height / 2 - 2));
  return d3.area().x((_, index) => left + index).y0((level) => height / 2 - reach(level)).y1((level) => height / 2 + reach(level))(levels);
}
