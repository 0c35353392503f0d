// The search box, a menu for each facet, and the count of rows.
import { count, everyRow, isScored } from "data";
import { events, facets, folded, refilter, state } from "state";

const form = d3.select("#filters");

const menus = form
  .selectAll(null)
  .data(facets)
  .enter()
  .insert("label", "p")
  .text(({ name }) => `${name} `)
  .append("select")
  .attr("id", ({ name }) => `filter-${name}`)
  .on("change", function (facet) {
    facet.only = this.value === "" ? null : Number(this.value);
    facet.hidden.delete(facet.only);
    refilter();
  });

d3.select("#search").on("input", function () {
  state.words = folded(this.value).split(/\s+/).filter(Boolean);
  refilter();
});

form
  .on("submit", () => d3.event.preventDefault())
  .on("reset", () => {
    state.words = [];
    for (const facet of facets) Object.assign(facet, { only: null, hidden: new Set() });
    refilter();
    (menus.node() ?? document.getElementById("search")).focus({ preventScroll: true }); // the button has just hidden itself
  });

events.on("filter.filters", () => {
  menus.each(function ({ names, counts, only }) {
    const offered = d3.range(names.length).filter((code) => counts[code] || code === only);
    this.replaceChildren(new Option("all", ""), ...offered.map((code) => new Option(names[code] || "none", code)));
    this.value = only ?? "";
  });
  const shown = state.shown.length;
  const unscored = shown - state.shown.filter(isScored).length;
  d3.select("#shown").text(
    `${count(shown)}${shown < everyRow.length ? ` of ${count(everyRow.length)}` : ""} shown` +
      (unscored ? `, ${count(unscored)} with no score` : ""),
  );
  const isFiltered = state.words.length || facets.some(({ only, hidden }) => only !== null || hidden.size);
  d3.select("#clear").property("hidden", !isFiltered);
});
