// Every row, in a DataTable that sorts and pages. Its order is also the player's.
import DataTable from "datatables";
import { clock, end, everyRow, figure, files, isPart, labels, measures, nameOf, start, textOf } from "data";
import { colourOf, events, play, state } from "state";

const PAGE_LENGTH = 14;
const BEFORE_THE_SCORES = ["emotion", "predicted", "speaker"];

// A column has the `value` that is saved, the `text` that is shown, and the `key` that sorts it.
const ofLabel = (label, name = label.name) => ({
  name,
  value: (row) => textOf(label, row),
  key: (row) => (textOf(label, row) ? label.codes[row] : null),
});
const ofNumbers = (name, values, format) => ({
  name,
  value: (row) => values[row],
  key: (row) => values[row],
  text: (row) => (values[row] === null ? "" : format(values[row])),
  isNumber: true,
});
const ofScores = (measure, name, values) => ofNumbers(name, values, (value) => figure(measure, value));
const worthShowing = labels.filter(({ name, names }) => names.length > 1 || name !== "status");
const hasTimes = everyRow.some(isPart);
const columns = [
  ofLabel(files, "file"),
  ...(hasTimes ? [ofNumbers("start", start, clock)] : []),
  ...worthShowing.filter(({ name }) => BEFORE_THE_SCORES.includes(name)).map((label) => ofLabel(label)),
  ...measures.map((measure) => ofScores(measure, measure.name, measure.values)),
  ...worthShowing.filter(({ name }) => !BEFORE_THE_SCORES.includes(name)).map((label) => ofLabel(label)),
  ...measures.filter(({ rated }) => rated).map((measure) => ofScores(measure, `rated ${measure.name}`, measure.rated)),
  ...(hasTimes ? [ofNumbers("end", end, clock)] : []),
];

const element = d3.select("#row-table");
element
  .append("thead")
  .append("tr")
  .selectAll("th")
  .data(columns)
  .enter()
  .append("th")
  .text(({ name }) => name);

let sorting = { by: "", rows: everyRow };

/** Empty cells go last in both directions. */
function sorted(order) {
  const by = JSON.stringify(order);
  if (by === sorting.by) return sorting.rows;
  const rows = [...everyRow];
  for (const { column, dir } of order.filter((each) => each.dir).reverse()) {
    const sign = dir === "desc" ? -1 : 1;
    const keys = Float64Array.from(everyRow, (row) => sign * (columns[column].key(row) ?? sign * Infinity));
    rows.sort((one, other) => keys[one] - keys[other] || 0);
  }
  sorting = { by, rows };
  return rows;
}

// DataTables takes this for its server, and so holds one page. With all rows, it takes ten times as long to answer.
function servePage({ draw, order, start: first, length }, reply) {
  state.inOrder = sorted(order).filter((row) => state.isShown[row]);
  const data = state.inOrder.slice(first, first + length).map((row) => [row]);
  reply({ draw, data, recordsTotal: everyRow.length, recordsFiltered: state.inOrder.length });
}

const table = new DataTable(element.node(), {
  serverSide: true,
  ajax: servePage,
  columns: columns.map(({ isNumber }) => ({ data: null, defaultContent: "", className: isNumber ? "number" : "" })),
  order: [],
  autoWidth: false,
  pageLength: PAGE_LENGTH,
  layout: {
    topStart: null,
    topEnd: null,
    bottomStart: "info",
    bottomEnd: { paging: { buttons: 5, firstLast: false } },
  },
  language: {
    info: "_START_–_END_ of _TOTAL_",
    infoEmpty: "",
    infoFiltered: "",
    zeroRecords: "No row matches. Clear the filters to see them all.",
  },
  createdRow: fill,
  drawCallback: mark,
});
d3.select(element.node().parentNode).classed("scrolls", true).attr("role", "group").attr("aria-label", "Rows");

function fill(line, [row]) {
  const cells = d3.select(line).datum(row).on("click", play).selectAll("td").data(columns);
  cells.filter((_, index) => index > 0).text(({ text, value }) => (text ?? value)(row));
  cells.filter(({ isNumber }) => !isNumber).attr("title", ({ value }) => value(row) || null);
  d3.select(line.cells[0])
    .append("button")
    .attr("type", "button")
    .attr("aria-label", `Play ${nameOf(row)}`)
    .text(textOf(files, row));
}

function mark() {
  const lines = element.selectAll("tbody tr").filter((row) => row !== undefined);
  lines
    .attr("aria-current", (row) => (row === state.selected ? "true" : null))
    .selectAll(".dot")
    .remove();
  const coloured = columns.findIndex(({ name }) => name === state.colourBy?.name);
  if (coloured > 0)
    lines
      .select(`td:nth-child(${coloured + 1})`)
      .insert("span", function () {
        return this.firstChild;
      })
      .attr("class", "dot")
      .style("--colour", colourOf);
}

function reveal() {
  const place = state.inOrder.indexOf(state.selected);
  const page = Math.floor(place / PAGE_LENGTH);
  if (place >= 0 && page !== table.page()) table.page(page).draw("page");
  else mark();
}

events.on("select.table", reveal).on("filter.table", () => {
  table.draw();
  if (state.selected !== null) reveal();
});

// A spreadsheet would run text that starts like a formula.
const asText = (value) => (typeof value === "string" && /^[=+\-@\t\r]/.test(value) ? `'${value}` : (value ?? ""));

d3.select("#save-rows").on("click", () => {
  const lines = [
    columns.map(({ name }) => name),
    ...state.inOrder.map((row) => columns.map(({ value }) => value(row))),
  ];
  const text = `${d3.csvFormatRows(lines.map((cells) => cells.map(asText)))}\n`;
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "rows.csv" }).click();
});
