// For rows with ratings: each prediction against its rating, and the largest errors.
import { figure, measures, nameOf } from "data";
import { scatter } from "scatter";
import { events, play, state } from "state";

const ERRORS_LISTED = 6;
const rated = measures.filter((measure) => measure.rated);
const view = d3.select("#ratings-view");

/** The worst rows among those shown, each with its worst dimension. */
function largestErrors() {
  const errors = [];
  for (const row of state.shown) {
    const sizes = rated.map((each) =>
      each.rated[row] === null || each.values[row] === null ? -1 : Math.abs(each.values[row] - each.rated[row]),
    );
    const size = Math.max(...sizes);
    if (size > (errors[ERRORS_LISTED - 1]?.size ?? -1)) {
      errors.push({ row, size, measure: rated[sizes.indexOf(size)] });
      errors.sort((one, other) => other.size - one.size).splice(ERRORS_LISTED);
    }
  }
  return errors;
}

function mark() {
  view.selectAll("#errors button").attr("aria-current", ({ row }) => (row === state.selected ? "true" : null));
}

function list() {
  const errors = largestErrors();
  view.property("hidden", !errors.length);
  view
    .select("ol")
    .text("")
    .selectAll("li")
    .data(errors)
    .enter()
    .append("li")
    .append("button")
    .attr("type", "button")
    .on("click", ({ row }) => play(row))
    .text(({ row }) => nameOf(row))
    .append("small")
    .text(
      ({ row, measure }) =>
        `${measure.name} ${figure(measure, measure.values[row])}, rated ${figure(measure, measure.rated[row])}`,
    );
  mark();
}

if (rated.length) {
  events.on("filter.ratings", list).on("select.ratings", mark);
  const hosts = rated.map(() => d3.select("#ratings").insert("div", "#errors"));
  rated.forEach(({ name, limits, values, rated: ratings }, index) => {
    scatter(hosts[index], { hasDiagonal: true })(
      { name: `rated ${name}`, limits, values: ratings },
      { name: `predicted ${name}`, limits, values },
    );
  });
} else {
  view.remove();
}
