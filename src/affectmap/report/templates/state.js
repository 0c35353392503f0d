// What every view shares: the rows that the filters leave, their order and colours, and the selected one.
import { everyRow, files, hasParts, labels, plain, textOf } from "data";

const MOST_RECORDING_CHOICES = 2000;
const recordingFilters = hasParts && files.names.length > 1 && files.names.length <= MOST_RECORDING_CHOICES;

export const events = d3.dispatch("filter", "select", "play", "time");

/** `only` is the value chosen in a facet's menu, and `hidden` are those switched off in the legend. */
export const facets = [
  ...(recordingFilters ? [{ ...files, name: "recording" }] : []),
  ...labels.filter((label) => label.filters),
].map((label) => ({ ...label, only: null, hidden: new Set(), counts: [] }));

export const state = {
  words: [],
  shown: [],
  inOrder: [], // the same rows, as the table sorts them
  isShown: new Uint8Array(everyRow.length),
  selected: null,
  colourBy:
    ["emotion", "speaker", "channel", "recording"]
      .map((name) => facets.find((facet) => facet.name === name && facet.colours))
      .find(Boolean) ?? null,
};

export const colourOf = (row) => state.colourBy?.colours[state.colourBy.codes[row]] ?? plain;

export const folded = (text) => text.normalize("NFD").toLowerCase();
let haystacks;
function matchesSearch(row) {
  haystacks ??= everyRow.map((each) => folded([files, ...labels].map((label) => textOf(label, each)).join("\n")));
  return state.words.every((word) => haystacks[row].includes(word));
}

/** Each facet counts the rows that all the other filters leave, so it never offers a dead end. */
export function refilter() {
  for (const facet of facets) facet.counts = facet.names.map(() => 0);
  const active = facets.filter(({ only, hidden }) => only !== null || hidden.size);
  state.isShown.fill(0);
  state.shown = everyRow.filter((row) => {
    if (state.words.length && !matchesSearch(row)) return false;
    const against = active.filter(
      ({ codes, only, hidden }) => hidden.has(codes[row]) || (only !== null && codes[row] !== only),
    );
    if (against.length <= 1) for (const facet of against.length ? against : facets) facet.counts[facet.codes[row]] += 1;
    state.isShown[row] = Number(!against.length);
    return !against.length;
  });
  events.call("filter");
}

export function select(row) {
  state.selected = row;
  events.call("select");
}

export function play(row) {
  select(row);
  events.call("play");
}
