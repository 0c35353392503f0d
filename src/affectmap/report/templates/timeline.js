// The selected row's recording over time: its waveform, a lane for each speaker, and the playhead.
import { channel, clock, end, files, hasParts, isScored, leading, rowsOfFile, start, unfamiliar } from "data";
import { drawLane, lanesOf, NAME, NARROWEST_WORDS, waveform } from "lanes";
import { drawLegend, makeInteractive, selectedIn, zoomable } from "plot";
import { events, state } from "state";

const [LEFT, RIGHT, WAVE, AXIS, REACH, NARROWEST_SELECTION] = [22, 4, 44, 22, 12, 6]; // pixels
const [MOST_LANES, SHORTEST_SECONDS] = [12, 2];
const TICK_SECONDS = [0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];

const host = d3.select("#timeline");
const svg = host.select("svg");
const [menu, scroller] = ["recording", "scroll"].map((name) => document.getElementById(`timeline-${name}`));
const zoom = zoomable(host, draw);
const switchedOff = new Set();
const hasTimes = (row) => start[row] !== null && end[row] !== null && end[row] >= start[row];
const isDrawn = (row) => files.codes[row] === file && state.isShown[row] && hasTimes(row);
let file = null;
let time = null; // of the playhead
let waves, lanes, laneHeight, seconds, width, whole, x;

/** Turns to a recording, or lays the same one out again for other rows. */
function open(code) {
  const isNew = code !== file;
  file = code;
  if (isNew) {
    const { waves: encoded = {}, step } = files.sounds[file] ?? {};
    waves = Object.entries(encoded).map(([number, text]) => ({
      number: Number(number),
      step,
      peaks: Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)),
    }));
    // A row that has no score may lie past the recording's end.
    const ends = rowsOfFile[file].filter((row) => !waves.length || isScored(row)).map((row) => end[row]);
    seconds = d3.max([...ends, ...waves.map(({ peaks }) => peaks.length * step)]) || 1;
    time = null;
  }
  const all = lanesOf(rowsOfFile[file].filter(isDrawn));
  lanes = all.filter((lane, index) => index < MOST_LANES || lane.steps.some(({ row }) => row === state.selected));
  laneHeight = lanes.length > 3 ? 96 : lanes.length > 1 ? 128 : 170;
  lanes.forEach((lane, index) => {
    lane.top = waves.length * WAVE + index * laneHeight;
  });
  const rows = lanes.flatMap(({ steps }) => steps.map(({ row }) => row));
  d3.select("#timeline-note").text(
    [
      leading.some(({ low }) => low) && "Shading is each score's 90% interval.",
      rows.length > 200 && "Rows too short to see are averaged.",
      rows.some((row) => unfamiliar[row]) && "▲ marks unfamiliar audio.",
      !rows.every(isScored) && "Grey rows have no score.",
      all.length > lanes.length &&
        `${all.length - lanes.length} more speakers are left out: choose one in the filters.`,
    ]
      .filter(Boolean)
      .join(" "),
  );
  offerRecordings();
  if (isNew) host.call(zoom.transform, d3.zoomIdentity);
  else draw();
}

const hasTimeline = (rows) => rows.length > 1 && rows.some((row) => state.isShown[row] && hasTimes(row));
const offered = () => d3.range(files.names.length).filter((code) => hasTimeline(rowsOfFile[code]));

function offerRecordings() {
  menu.replaceChildren(...[...new Set([...offered(), file])].map((code) => new Option(files.names[code], code)));
  menu.value = file;
}

function draw() {
  width = host.node().clientWidth;
  const floor = waves.length * WAVE + lanes.length * laneHeight;
  const frame = [
    [LEFT, 0],
    [width - RIGHT, 1],
  ];
  zoom
    .extent(frame)
    .translateExtent(frame)
    .scaleExtent([1, Math.max(1, seconds / SHORTEST_SECONDS)]);
  whole = d3
    .scaleLinear()
    .domain([0, seconds])
    .range([LEFT, width - RIGHT]);
  x = d3.zoomTransform(host.node()).rescaleX(whole).clamp(true);
  const [first, last] = x.domain();
  const tick = TICK_SECONDS.find((each) => each >= ((last - first) * 75) / width) ?? seconds;

  svg.text("").attr("height", floor + AXIS);
  host.select(".words").text("");
  svg
    .append("g")
    .attr("transform", `translate(0,${floor})`)
    .call(
      d3
        .axisBottom(x)
        .tickValues(d3.range(Math.ceil(first / tick - 1e-6) * tick, last - (last - first) * (16 / width), tick))
        .tickFormat((value) => clock(Math.abs(value), tick < 1 ? 1 : 0))
        .tickSize(-floor)
        .tickPadding(7),
    );
  waves.forEach(({ number, peaks, step }, index) => {
    const group = svg.append("g").attr("transform", `translate(0,${index * WAVE})`);
    group
      .append("path")
      .attr("class", "wave")
      .attr("d", waveform(peaks, step, x, WAVE));
    if (waves.length > 1)
      group
        .append("text")
        .attr("y", WAVE / 2 + 4)
        .attr("x", 10)
        .text(number);
  });
  const measures = leading.filter((measure) => !switchedOff.has(measure));
  for (const lane of lanes) drawLane(host, lane, laneHeight, x, measures);

  const beyond = seconds - (last - first);
  Object.assign(scroller, {
    hidden: beyond < 0.01,
    max: beyond,
    step: beyond / Math.ceil((50 * beyond) / (last - first)) || 1,
    value: first,
  });
  scroller.setAttribute("aria-valuetext", `${clock(Math.abs(first))} to ${clock(last)}`);
  mark();
  showPlayhead();
}

const laneOf = (row) => lanes.find(({ steps }) => steps.some((step) => step.row === row));
const isInSight = (second) => second >= x.domain()[0] && second <= x.domain()[1];
const centreOn = (second) => host.call(zoom.translateTo, whole(second), 0);

function mark() {
  const row = selectedIn((each) => isDrawn(each) && x(end[each]) > x(start[each]));
  const box = host.select(".selection").property("hidden", row === null);
  if (row === null) return;
  box
    .style("left", `${x(start[row]) - 1}px`)
    .style("width", `${x(end[row]) - x(start[row]) + 2}px`)
    .style("top", `${laneOf(row).top + NAME - 2}px`)
    .style("height", `${laneHeight - NAME + 2}px`);
}

function showPlayhead() {
  host
    .select(".playhead")
    .property("hidden", time === null || !isInSight(time))
    .style("transform", `translateX(${x(time)}px)`);
}

/** Brings the selected row into sight, at a size that can be seen. */
function follow() {
  const row = state.selected;
  time = null;
  if (files.codes[row] !== file || (isDrawn(row) && !laneOf(row))) open(files.codes[row]);
  if (isDrawn(row)) {
    const { k } = d3.zoomTransform(host.node());
    const pixels = k * (whole(end[row]) - whole(start[row]));
    const scale = pixels < NARROWEST_SELECTION ? Math.min((k * NARROWEST_WORDS) / pixels, zoom.scaleExtent()[1]) : k;
    if (scale !== k || !isInSight(start[row]) || !isInSight(end[row])) {
      const centred = d3.zoomIdentity
        .translate(width / 2, 0)
        .scale(scale)
        .translate(-whole((start[row] + end[row]) / 2), 0);
      host.call(zoom.transform, zoom.constrain()(centred, zoom.extent()(), zoom.translateExtent()));
    }
  }
  mark();
  showPlayhead();
}

function rowAt(atX, atY) {
  const wave = waves[Math.floor(atY / WAVE)];
  const steps = wave
    ? lanes.flatMap((lane) => lane.steps).filter(({ row }) => waves.length === 1 || channel[row] === wave.number)
    : (lanes.find(({ top }) => atY >= top && atY < top + laneHeight)?.steps ?? []);
  const second = x.invert(atX);
  const distances = steps.map(({ from, to }) => Math.max(from - second, second - to));
  const nearest = d3.scan(distances);
  return distances[nearest] <= x.invert(LEFT + REACH) - x.invert(LEFT) ? steps[nearest].row : undefined;
}

function rowToward(dx, dy) {
  const rows = rowsOfFile[file].filter(isDrawn).sort((one, other) => start[one] - start[other]);
  const place = rows.indexOf(state.selected);
  return place < 0 ? rows.find((row) => end[row] > x.domain()[0]) : rows[place + dx + dy];
}

function zoomBy(factor) {
  const row = selectedIn((each) => isDrawn(each) && isInSight(start[each]));
  host.call(zoom.scaleBy, factor);
  if (row !== null) centreOn((start[row] + end[row]) / 2);
}

function drawMeasures() {
  const entries = leading.map((measure) => ({
    key: measure.name,
    name: measure.name,
    colour: measure.colour,
    measure,
    isOn: !switchedOff.has(measure),
  }));
  drawLegend(d3.select("#timeline-legend"), entries, ({ measure }) => {
    if (!switchedOff.delete(measure)) switchedOff.add(measure);
    drawMeasures();
    draw();
  });
}

if (hasParts && leading.length) {
  makeInteractive(host, { rowAt, rowToward, zoomBy, buttons: d3.selectAll("#timeline-view [data-zoom]") });
  drawMeasures();
  menu.addEventListener("change", () => open(Number(menu.value)));
  scroller.addEventListener("input", () => centreOn(Number(scroller.value) + (x.domain()[1] - x.domain()[0]) / 2));
  new ResizeObserver(() => host.node().clientWidth !== width && host.call(zoom.transform, d3.zoomIdentity)).observe(
    host.node(),
  );
  events
    .on("filter.timeline", () => open(rowsOfFile[file]?.some(isDrawn) ? file : (offered()[0] ?? file)))
    .on("select.timeline", follow)
    .on("time.timeline", (second) => {
      const wasInSight = time !== null && isInSight(time);
      time = files.codes[state.selected] === file ? second : null;
      if (time !== null && wasInSight && !isInSight(time)) centreOn(time);
      showPlayhead();
    });
} else {
  d3.select("#timeline-view").remove();
}
