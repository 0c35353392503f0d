// The map, the choice of its axes and colours, and its legend, which is a filter like the others.
import { count, measures } from "data";
import { drawLegend } from "plot";
import { scatter } from "scatter";
import { events, facets, refilter, state } from "state";

const setAxes = scatter(d3.select("#map"), { buttons: d3.selectAll("#map-view [data-zoom]") });
const [acrossMenu, upMenu, colourMenu] = ["x", "y", "colour"].map((name) => document.getElementById(`map-${name}`));
const chooseAxes = () => setAxes(measures[acrossMenu.selectedIndex], measures[upMenu.selectedIndex]);

for (const menu of [acrossMenu, upMenu]) {
  menu.append(...measures.map(({ name }) => new Option(name)));
  menu.addEventListener("change", chooseAxes);
}
acrossMenu.selectedIndex = Math.min(1, measures.length - 1);
chooseAxes();

const colourings = [null, ...facets.filter(({ colours }) => colours)];
colourMenu.append(...colourings.map((facet) => new Option(facet?.name ?? "none")));
colourMenu.selectedIndex = colourings.indexOf(state.colourBy);
colourMenu.parentElement.hidden = colourings.length === 1;
colourMenu.addEventListener("change", () => {
  state.colourBy?.hidden.clear(); // with its legend gone, nothing would say that they are hidden
  state.colourBy = colourings[colourMenu.selectedIndex];
  refilter();
});

events.on("filter.legend", () => {
  const facet = state.colourBy;
  const entries = (facet?.names ?? []).map((name, code) => ({
    key: `${facet.name} ${code}`, code, name: name || "none", colour: facet.colours[code], note: count(facet.counts[code]), isOn: !facet.hidden.has(code),
  }));
  const isOffered = ({ code }) => facet.counts[code] && (facet.only ?? code) === code;
  drawLegend(d3.select("#legend"), entries.filter(isOffered), ({ code }) => {
    if (!state.colourBy.hidden.delete(code)) state.colourBy.hidden.add(code);
    refilter();
  });
});
