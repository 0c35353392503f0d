// The shapes of a timeline, as SVG paths: which rows share a lane, and what is drawn for them.
import { channel, end, isScored, labelled, start, textOf } from "data";

const TOUCHING_SECONDS = 0.02;
const POOL_PIXELS = 5;
const speakers = labelled("speaker");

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
export function pooled(steps, x) {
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
export const line = (pools, height) =>
  pools
    .map(
      ({ rows, left, right, isJoined }) =>
        `${isJoined ? "L" : "M"}${rounded(left)},${rounded(height(rows))}H${rounded(right)}`,
    )
    .join("");

export function boxes(pools, top, bottom, gap = 0) {
  return pools
    .map(
      ({ rows, left, right }) =>
        `M${rounded(left)},${rounded(top(rows))}H${rounded(Math.max(right - gap, left + 0.5))}V${rounded(bottom(rows))}H${rounded(left)}Z`,
    )
    .join("");
}

export const triangles = (pools, top) =>
  pools.map(({ left, right }) => `M${rounded((left + right) / 2)},${top}l4,7h-8Z`).join("");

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
