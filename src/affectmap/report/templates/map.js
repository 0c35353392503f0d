// The map, the choice of its axes and colours, and its legend, which is a filter like the others.
import { count, measures } from "data";
import { drawLegend } from "plot";
import { scatter } from "scatter";
import { events, facets, refilter, state } from "state";

function offerAxes() {
  const setAxes = scatter(d3.select("#map"), { buttons: d3.selectAll("#map-view [data-zoom]") });
  const [across, up] = ["x", "y"].map((name) => document.getElementById(`map-${name}`));
  const choose = () => setAxes(measures[across.selectedIndex], measures[up.selectedIndex]);
  for (const menu of [across, up]) {
    menu.append(...measures.map(({ name }) => new Option(name)));
    menu.addEventListener("change", choose);
  }
  across.selectedIndex = Math.min(1, measures.length - 1);
  choose();
}

function offerColours() {
  const menu = document.getElementById("map-colour");
  const colourings = [null, ...facets.filter(({ colours }) => colours)];
  menu.append(...colourings.map((facet) => new Option(facet?.name ?? "none")));
  menu.selectedIndex = colourings.indexOf(state.colourBy);
  menu.parentElement.hidden = colourings.length === 1;
  menu.addEventListener("change", () => {
    state.colourBy?.hidden.clear(); // with its legend gone, nothing would say that they are hidden
    state.colourBy = colourings[menu.selectedIndex];
    refilter();
  });
}

function listGroups() {
  const facet = state.colourBy;
  const offered = d3
    .range(facet?.names.length ?? 0)
    .filter((code) => facet.counts[code] && (facet.only ?? code) === code);
  const entries = offered.map((code) => ({
    key: `${facet.name} ${code}`,
    code,
    name: facet.names[code] || "none",
    colour: facet.colours[code],
    note: count(facet.counts[code]),
    isOn: !facet.hidden.has(code),
  }));
  drawLegend(d3.select("#legend"), entries, ({ code }) => {
    if (!facet.hidden.delete(code)) facet.hidden.add(code);
    refilter();
  });
}

if (measures.length) {
  offerAxes();
  offerColours();
  events.on("filter.legend", listGroups);
} else {
  d3.select("#map-view").remove();
}
