// The rows, as explorer.py wrote them: a list for each column, and a row is an index into them.
export const { files, start, end, channel, unfamiliar, measures, labels, plain, howToEmbed } = JSON.parse(
  document.getElementById("rows").textContent,
);

export const everyRow = d3.range(start.length);
export const leading = measures.filter((measure) => measure.leads);
export const labelled = (name) => labels.find((label) => label.name === name);
export const textOf = (label, row) => label?.names[label.codes[row]] ?? "";
export const isScored = (row) => !measures.length || measures.some(({ values }) => values[row] !== null);

export const rowsOfFile = files.names.map(() => []);
for (const row of everyRow) rowsOfFile[files.codes[row]].push(row);
export const hasParts = rowsOfFile.some((rows) => rows.length > 1);
export const isPart = (row) => start[row] !== null && (start[row] > 0 || rowsOfFile[files.codes[row]].length > 1);

export const count = d3.format(",");
export const figure = (measure, value) => (value === null ? "" : value.toFixed(measure.decimals));

/** Seconds as 1:05.2, or 2:01:05.2. */
export function clock(seconds, decimals = 1) {
  const rounded = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export function nameOf(row) {
  const times = isPart(row) ? `, ${clock(start[row])}–${end[row] === null ? "end" : clock(end[row])}` : "";
  return textOf(files, row) + times;
}

/** What tells this row from others, such as "speaker A · channel 2". */
export const detailsOf = (row) =>
  labels
    .filter(
      (label) =>
        (label.filters || label.name === "channel") &&
        label.name !== "corpus" &&
        !["", "ok"].includes(textOf(label, row)),
    )
    .map((label) => (["status", "emotion"].includes(label.name) ? "" : `${label.name} `) + textOf(label, row))
    .join(" · ");
