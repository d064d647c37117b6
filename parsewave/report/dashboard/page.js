// Everything from the session goes in through textContent or a canvas, so it is never markup.
"use strict";

const POLL_MS = 300, BLUE = "#1f5fa8", FAINT = "#667085", MICROVOLTS = 1e6;
const byId = (id) => document.getElementById(id);

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function fillTable(id, header, rows) {
  const line = (tag, cells, className) => {
    const row = element("tr", "", className);
    row.append(...cells.map((cell) => element(tag, cell)));
    return row;
  };
  byId(id).replaceChildren(line("th", header), ...rows.map(([cells, className]) => line("td", cells, className)));
}

function fixed(value, digits) {
  return value === null || value === undefined ? "–" : value.toFixed(digits);
}

function blankCanvas(id) {
  const canvas = byId(id), ratio = window.devicePixelRatio, { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * ratio, height * ratio];
  const pen = canvas.getContext("2d");
  pen.scale(ratio, ratio);
  Object.assign(pen, { font: "11px system-ui, sans-serif", fillStyle: FAINT, textBaseline: "middle" });
  return { pen, width, height };
}

function trace(pen, points, colour, width = 1) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.beginPath();
  points.forEach(([x, y]) => pen.lineTo(x, y));
  pen.stroke();
}

function showHeader(state) {
  const { heard, parsed, settled, statuses } = state.words;
  byId("simulated").hidden = !state.simulated;
  Object.assign(byId("state"), { textContent: state.state, className: `badge ${state.state}` });
  byId("counts").textContent = `${Math.round(state.seconds)} s of EEG · ${heard} words heard, ${parsed} parsed, ` +
    `${settled} settled` + Object.entries(statuses).map(([name, n]) => ` · ${n} ${name}`).join("");
  const isOver = ["stopping", "ended"].includes(state.state);
  byId("start").disabled = state.state !== "paused";
  byId("pause").disabled = isOver || state.state === "paused";
  byId("stop").disabled = isOver;
  byId("alerts").replaceChildren(...state.alerts.map((text) => element("li", text)));
}

function showEeg(eeg) {
  if (!eeg) return;
  const { pen, width, height } = blankCanvas("eeg"), left = 48, lane = height / eeg.drawn.length;
  const sorted = eeg.amplitudes.filter((value) => value > 0).sort((a, b) => a - b);
  const perLane = Number((6 * (sorted[sorted.length >> 1] ?? 10)).toPrecision(1));
  byId("eeg-scale").textContent = `unfiltered, last 5 s; ${perLane} µV between traces`;
  eeg.traces.forEach((values, row) => {
    const channel = eeg.drawn[row], middle = (row + 0.5) * lane, step = eeg.share_per_point * (width - left);
    pen.fillText(eeg.names[channel], 0, middle, left - 4);
    const points = values.map((value, index) => [
      width - (values.length - index) * step,
      middle - Math.max(-2, Math.min(2, (value ?? 0) / perLane)) * lane,
    ]);
    trace(pen, points, eeg.faults[channel] ? "#b42318" : "#344054", 0.8);
  });
  byId("channels").replaceChildren(...eeg.names.map((name, index) => {
    const fault = eeg.faults[index], chip = element("span", fault ? `${name} ${fault}` : name, fault && "bad");
    chip.title = `${fixed(eeg.amplitudes[index], 1)} µV`;
    return chip;
  }));
}

function showWaves(fit, regions) {
  const { pen, width, height } = blankCanvas("waves"), left = 40, top = 18, bottom = height - 18;
  byId("fit-note").textContent = fit ? `${fit.n_words} words; µV per unit` : "too few words so far";
  if (!fit) return;
  const limit = Math.max(...fit.waves.flatMap((wave, r) => wave.map((v, t) => Math.abs(v) + 2 * fit.stderr[r][t])));
  const y = (volts) => (top + bottom) / 2 - (volts / limit) * (bottom - top) / 2;
  const [first, last] = [fit.times[0], fit.times.at(-1)], panel = (width - left) / regions.length;
  pen.textAlign = "right";
  [limit, 0, -limit].forEach((v) => pen.fillText(v ? (MICROVOLTS * v).toPrecision(2) : "0", left - 6, y(v)));
  pen.textAlign = "center";
  fit.waves.forEach((wave, r) => {
    const x = (time) => left + r * panel + ((time - first) / (last - first)) * (panel - 20);
    const edge = (side) => wave.map((v, t) => [x(fit.times[t]), y(v + side * 2 * fit.stderr[r][t])]);
    trace(pen, [...edge(1), ...edge(-1).reverse()], "transparent");
    pen.fillStyle = `${BLUE}30`;
    pen.fill();
    trace(pen, [[x(first), y(0)], [x(last), y(0)]], "#b8c0cc");
    trace(pen, [[x(0), top], [x(0), bottom]], "#b8c0cc");
    trace(pen, edge(0), BLUE, 1.6);
    pen.fillStyle = FAINT;
    pen.fillText(regions[r], x((first + last) / 2), 7, panel);
    const half = Math.round(5 * last) / 10;
    pen.fillText("0", x(0), height - 8);
    pen.fillText(`${1000 * half} ms`, x(half), height - 8);
  });
}

function scalpImage(values, places, limit, size) {
  const image = new ImageData(size, size);
  for (let pixel = 0; pixel < size * size; pixel++) {
    const x = (2 * (pixel % size)) / (size - 1) - 1, y = 1 - (2 * Math.floor(pixel / size)) / (size - 1);
    let sum = 0, total = 0;
    for (const [channel, px, py] of places) {
      const weight = ((x - px) ** 2 + (y - py) ** 2 + 0.04) ** -3;
      sum += weight * values[channel];
      total += weight;
    }
    const share = sum / total / limit, full = share > 0 ? [178, 24, 43] : [33, 102, 172];
    image.data.set([...full.map((part) => 255 + (part - 255) * Math.abs(share)), 255], 4 * pixel);
  }
  const canvas = new OffscreenCanvas(size, size);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function showMaps(fit, head) {
  const { pen, width, height } = blankCanvas("maps");
  const known = head.places.map(([x, y], channel) => [channel, x, y]).filter(([, x]) => x !== null);
  if (!fit || known.length < 4) return;
  const reach = 1.08 * Math.max(1, ...known.map(([, x, y]) => Math.hypot(x, y)));
  const places = known.map(([channel, x, y]) => [channel, x / reach, y / reach]);
  const limit = Math.max(...fit.maps.flat().map(Math.abs)), panel = (width - 60) / fit.maps.length;
  const radius = Math.min(panel, height - 26) / 2, y = radius + 8;
  pen.fillText(`red +${(MICROVOLTS * limit).toPrecision(2)}`, width - 60, y - 8);
  pen.fillText(`blue −${(MICROVOLTS * limit).toPrecision(2)}`, width - 60, y + 8);
  pen.textAlign = "center";
  fit.maps.forEach((values, index) => {
    const x = (index + 0.5) * panel, [from, to] = fit.edges.slice(index).map((edge) => Math.round(1000 * edge));
    trace(pen, [[x - 6, y - radius], [x, y - radius - 7], [x + 6, y - radius]], FAINT);
    pen.save();
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.stroke();
    pen.clip();
    pen.drawImage(scalpImage(values, places, limit, 24), x - radius, y - radius, 2 * radius, 2 * radius);
    pen.restore();
    pen.fillText(`${from}–${to} ms`, x, height - 7);
  });
}

function showWords(words) {
  const columns = Object.keys(words[0]?.metrics ?? {});
  fillTable("words", ["word", "status", ...columns], words.toReversed().map((word) => [
    [word.word, word.status || "waiting", ...columns.map((name) => fixed(word.metrics[name], 2))],
    ["", "used"].includes(word.status) ? "" : "trouble",
  ]));
}

function treeFigure(brackets) {
  const svg = (tag, attributes, text = "") => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
    return Object.assign(node, { textContent: text });
  };
  const tokens = brackets.match(/[()]|[^\s()]+/g) ?? [], parts = [], row = 28;
  let right = 0, deepest = 0;
  const place = (depth) => {
    const token = tokens.shift(), isLeaf = token !== "(", label = isLeaf ? token : tokens.shift(), below = [];
    while (!isLeaf && tokens.length && tokens[0] !== ")") below.push(place(depth + 1));
    if (!isLeaf) tokens.shift();
    const room = 7.5 * (label ?? "").length + 12, y = 14 + depth * row;
    if (!below.length) right += room;
    const x = below.length ? (below[0] + below.at(-1)) / 2 : right - room / 2;
    parts.push(...below.map((x2) => svg("line", { x1: x, y1: y + 3, x2, y2: y + row - 11 })));
    parts.push(svg("text", { x, y, class: isLeaf ? "word" : "" }, label));
    deepest = Math.max(deepest, y);
    return x;
  };
  while (tokens.length) place(0);
  const width = Math.max(right + 40, 500);
  const figure = svg("svg", { viewBox: `${(right - width) / 2} 0 ${width} ${Math.max(deepest + 8, 190)}` });
  figure.append(...parts);
  return figure;
}

function showTables(state) {
  fillTable("evidence", ["target", "region", "words", "µV per unit", "e-value", "needs", ""], state.regions
    .toSorted((a, b) => b.e_value - a.e_value)
    .map((r) => [[r.target, r.region, r.n_words, fixed(MICROVOLTS * r.slope, 2), r.e_value.toPrecision(3),
      fixed(r.threshold, 0), r.fired ? "effect" : ""], r.fired ? "marked" : ""]));
  fillTable("nodes", ["node", "state", "lag, s", "restarts"], Object.entries(state.nodes).map(([name, node]) =>
    [[name, node.state, fixed(node.lag, 1), node.restarts], node.state === "failed" ? "trouble" : ""]));
  byId("notices").replaceChildren(
    ...state.notices.toReversed().map(([, text]) => element("li", text, "trouble")),
    ...state.findings.map((f) => element("li", `${f.subject}: ${f.text}`, f.level === "ok" ? "" : "trouble")),
    element("li", `${state.refused} messages refused`, state.refused ? "trouble" : ""),
  );
}

function show(state) {
  if (!byId("target").length) byId("target").append(...state.targets.map((name) => new Option(name, name)));
  showHeader(state);
  showEeg(state.eeg);
  showWaves(state.waves, state.head.regions);
  showMaps(state.waves, state.head);
  showWords(state.recent);
  byId("parses").replaceChildren(...Object.values(state.parses).map(treeFigure));
  showTables(state);
}

async function poll() {
  const query = new URLSearchParams({ target: byId("target").value, class: byId("class").value });
  const state = await fetch(`state?${query}`).then((response) => response.json()).catch(() => null);
  if (state?.state !== "ended") setTimeout(poll, POLL_MS);
  if (state) return show(state);
  Object.assign(byId("state"), { textContent: "no connection", className: "badge" });
  byId("alerts").replaceChildren(element("li", "The session does not answer. What is shown is old; see the terminal."));
}

for (const command of ["start", "pause", "stop"]) {
  byId(command).addEventListener("click", () => {
    if (command !== "stop" || confirm("End the session and write its record?")) fetch(command, { method: "POST" });
  });
}
poll();
