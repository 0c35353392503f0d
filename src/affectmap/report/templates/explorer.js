// The interactive map and timeline. Users' text reaches the page only through textContent or escaped().
"use strict";
(() => {
  const element = (id) => document.getElementById(id);
  const { numbers, columns, filters, links, clips, timeline, colours } = JSON.parse(element("points").textContent);
  const DIMENSIONS = ["activation", "valence", "dominance"];
  const MOST_SVG_POINTS = 4000; // above it, WebGL draws faster
  const everyRow = numbers.start.map((_, row) => row);
  const text = (column, row) => columns[column].names[columns[column].codes[row]];
  const escaped = (words) => words.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
  const config = { responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]] };
  const scaleAxis = (name) => ({ title: { text: name }, range: [0.9, 5.1], dtick: 1, zeroline: false, constrain: "domain" });
  const layout = (xaxis, yaxis) => ({
    xaxis, yaxis, hovermode: "closest", showlegend: true, margin: { l: 45, r: 5, t: 30, b: 45 },
    legend: { orientation: "h", y: -0.15, itemsizing: "constant" },
  });
  const hasWebGl = () => Boolean(document.createElement("canvas").getContext("webgl"));

  const choices = Object.fromEntries(filters.map((name) => {
    const select = document.createElement("select");
    select.id = `filter-${name}`;
    select.add(new Option("all", ""));
    columns[name].names.forEach((value, code) => select.add(new Option(value || "none", code)));
    select.addEventListener("change", draw);
    const label = document.createElement("label");
    label.append(name, select);
    element("shown").before(label);
    return [name, select];
  }));

  function describe(row) {
    const scores = DIMENSIONS.filter((name) => numbers[name][row] !== null);
    return `${escaped(text("label", row))}<br>${scores.map((name) => `${name} ${numbers[name][row].toFixed(2)}`).join("<br>")}`;
  }

  const trace = (rows, name, x, y, style) => ({
    name, x: rows.map(x), y: rows.map(y), customdata: rows, hovertext: rows.map(describe), hoverinfo: "text", ...style,
  });

  function drawMap(rows) {
    const groups = new Map();
    for (const row of rows) {
      const name = columns.emotion ? text("emotion", row) || "no class" : "speech";
      if (!groups.has(name)) groups.set(name, []);
      groups.get(name).push(row);
    }
    const many = rows.length > MOST_SVG_POINTS;
    const type = many && hasWebGl() ? "scattergl" : "scatter";
    const traces = [...groups].map(([name, members]) => trace(
      members, name, (row) => numbers.valence[row] ?? 3, (row) => numbers.activation[row] ?? 3,
      { type, mode: "markers", marker: { color: colours[name] ?? colours[columns.emotion ? "other" : "plain"], size: many ? 4 : 7, opacity: 0.7 } },
    ));
    const axes = layout(scaleAxis("valence"), { ...scaleAxis("activation"), scaleanchor: "x" });
    return Plotly.react("map", traces, { ...axes, showlegend: Boolean(columns.emotion) }, config);
  }

  function drawTimeline(rows) {
    const counts = new Map();
    for (const row of rows) counts.set(columns.file.codes[row], (counts.get(columns.file.codes[row]) ?? 0) + 1);
    const longest = [...counts].reduce((best, entry) => (entry[1] > best[1] ? entry : best), [-1, 0])[0];
    const own = rows.filter((row) => columns.file.codes[row] === longest).sort((a, b) => numbers.start[a] - numbers.start[b]);
    const traces = DIMENSIONS.map((name) => trace(
      own, name, (row) => (numbers.start[row] + numbers.end[row]) / 2, (row) => numbers[name][row],
      { type: "scatter", mode: own.length > 500 ? "lines" : "lines+markers", line: { color: colours[name], width: 1.5 } },
    ));
    const title = { text: `seconds in ${escaped((columns.file.names[longest] ?? "").split("/").pop())}` };
    const axes = layout({ title }, scaleAxis("score"));
    return Plotly.react("timeline", traces, { ...axes, legend: { orientation: "h", y: 1.12 } }, config);
  }

  const isScored = (row) => DIMENSIONS.some((name) => numbers[name][row] !== null);

  function draw() {
    const chosen = Object.entries(choices).filter(([, select]) => select.value !== "").map(([name, select]) => [columns[name].codes, Number(select.value)]);
    const rows = everyRow.filter((row) => chosen.every(([codes, code]) => codes[row] === code));
    const scored = rows.filter(isScored);
    element("shown").textContent = `${scored.length} shown`;
    return Promise.all([drawMap(scored), timeline && drawTimeline(rows)]);
  }

  function play({ points: [{ customdata: row }] }) {
    const link = links[columns.file.codes[row]];
    const source = clips?.[row] ?? (link && `${link}#t=${numbers.start[row]}${numbers.end[row] ? `,${numbers.end[row]}` : ""}`);
    const player = element("player");
    element("playing").textContent = text("label", row) + (source ? "" : " has no file to play.");
    player.hidden = !source;
    if (!source) return;
    player.src = source;
    player.play().catch(({ name }) => {
      if (name === "NotSupportedError") element("playing").textContent += " cannot be played: it has moved, or the browser lacks its format.";
    });
  }

  draw().then(() => {
    element("map").on("plotly_click", play);
    if (timeline) element("timeline").on("plotly_click", play);
    document.body.dataset.ready = "true";
  });
})();
