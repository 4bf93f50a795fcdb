// The dashboard's pictures. Each is drawn at the width of its place, so that its text keeps its size.

import { element } from "./pages.js";

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// The page's policy bars style attributes, but not this.
function colored(node, color) {
  node.style.setProperty("--color", `var(--${color})`);
  return node;
}

export const dot = color => colored(element("span", { className: "dot" }), color);
export const seriesColor = place => `s${place % 8}`;

// Round numbers that cover a range.
function ticks(low, high, about) {
  const rough = (high - low || 1) / about, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(each => each * power >= rough);
  const first = Math.floor(low / step), last = Math.max(Math.ceil(high / step), first + 1);
  return Array.from({ length: last - first + 1 }, (_, at) => Number(((first + at) * step).toPrecision(12)));
}

const shortDate = day =>
  new Date(day).toLocaleDateString("en", { day: "numeric", month: "short", timeZone: "UTC" });

// Each series has a name, a color, and a value or null for each day. The last day isn't over yet.
export function lines(place, days, series, { format, axis = format, label, height = 220 }) {
  const most = Math.max(0, ...series.map(each => Math.max(0, ...each.values)));
  const marks = ticks(0, most, 4), width = place.clientWidth, top = 8, bottom = height - 24;
  const left = 10 + 7 * Math.max(...marks.map(mark => axis(mark).length)), right = width - 6;
  const x = at => days.length > 1 ? left + (right - left) * at / (days.length - 1) : (left + right) / 2;
  const y = value => bottom - (bottom - top) * value / marks.at(-1);
  const svg = shape("svg", { width, height, role: "img", "aria-label": label });
  for (const mark of marks) {
    svg.append(
      shape("line", { class: "grid", x1: left, x2: right, y1: y(mark), y2: y(mark) }),
      shape("text", { x: left - 8, y: y(mark) + 4, "text-anchor": "end" }, axis(mark)));
  }
  const last = days.length - 1, every = Math.ceil(days.length / Math.max(2, Math.floor((right - left) / 95)));
  for (let at = last; at >= 0; at -= every) {
    const anchor = at === last && last ? "end" : "middle";
    svg.append(shape("text", { x: x(at), y: height - 4, "text-anchor": anchor }, shortDate(days[at])));
  }
  for (const { color, values } of series) {
    const path = (from, to) => values.slice(from, to).map((value, at, part) =>
      value === null ? "" : `${at && part[at - 1] !== null ? "L" : "M"}${x(from + at)},${y(value)}`).join("");
    const alone = values.flatMap((value, at) =>
      value !== null && (at === last || (values[at - 1] == null && values[at + 1] == null))
        ? [shape("circle", { cx: x(at), cy: y(value), r: 3 })] : []);
    svg.append(colored(shape("g", {},
      shape("path", { class: "series", d: path(0, last) }),
      shape("path", { class: "series unfinished", d: path(Math.max(0, last - 1)) }), ...alone), color));
  }

  const legend = element("p", { className: "legend" });
  const cursor = shape("line", { class: "cursor", y1: top, y2: bottom });
  function point(at) {
    legend.replaceChildren(...series.map(({ name, color, values }) => element("span", {}, dot(color), name,
      at === null || values[at] === null ? null : element("b", {}, ` ${format(values[at])}`))));
    if (at === null) return cursor.remove();
    legend.append(element("small", {}, shortDate(days[at])));
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(at));
    svg.append(cursor);
  }
  svg.onpointermove = svg.onpointerdown = ({ clientX }) => {
    const share = (clientX - svg.getBoundingClientRect().left - left) / (right - left);
    point(Math.min(last, Math.max(0, Math.round(share * last))));
  };
  svg.onpointerleave = event => event.pointerType === "mouse" && point(null);
  point(null);
  place.replaceChildren(svg, legend);
}

// Each row has a name, and an interval with its text unless there are too few people. 0 is the control.
export function intervals(place, rows, { axis, zero, label }) {
  const ends = rows.flatMap(({ interval }) => interval ? [interval.low, interval.high] : []);
  const width = place.clientWidth, marks = ticks(Math.min(0, ...ends), Math.max(0, ...ends), width < 400 ? 3 : 5);
  const rowHeight = 50, bottom = rows.length * rowHeight, margin = 24;
  const x = value => margin + (width - 2 * margin) * (value - marks[0]) / (marks.at(-1) - marks[0]);
  const svg = shape("svg", { width, height: bottom + 22, role: "img", "aria-label": label });
  rows.forEach(({ name, interval, text }, at) => {
    const top = at * rowHeight, y = top + 33;
    for (const mark of marks) {
      svg.append(shape("line", { class: mark ? "grid" : "zero", x1: x(mark), x2: x(mark), y1: y - 12, y2: y + 14 }));
    }
    const row = shape("g", {}, shape("text", { x: 0, y: top + 14 },
      shape("tspan", { class: "name" }, name), shape("tspan", { class: "figure", dx: 8 }, text)));
    if (interval) {
      row.append(
        shape("line", { class: "range", x1: x(interval.low), x2: x(interval.high), y1: y, y2: y }),
        shape("circle", { cx: x(interval.estimate), cy: y, r: 6 }));
    }
    svg.append(colored(row, interval?.low > 0 ? "good" : interval?.high < 0 ? "bad" : "open"));
  });
  for (const mark of marks) {
    svg.append(shape("text", { x: x(mark), y: bottom + 14, "text-anchor": "middle" }, mark ? axis(mark) : zero));
  }
  place.replaceChildren(svg);
}

// Each row has a name, a value and a figure.
export function bars(rows) {
  const most = Math.max(...rows.map(row => row.value)) || 1;
  return element("div", { className: "bars" }, rows.flatMap(({ name, value, figure }) => {
    const bar = element("div", { className: "bar" });
    bar.style.width = `${100 * value / most}%`;
    return [element("span", {}, name), element("div", {}, bar), figure];
  }));
}
