// The dashboard. Nothing here writes to the store.

import { bars, dot, intervals, lines, seriesColor } from "./charts.js";
import { $, ask, complain, element, setKey } from "./pages.js";

const DAY = 86_400_000, COUNTS = ["lists", "shown", "clicks", "purchases", "revenue"];
const METRICS = { revenue: "Revenue", purchases: "Purchases", clicks: "Clicks" };

let results, model, placements = [], measure = "revenue", drawnAt = 0;
const chosenMetrics = new Map(), turns = { results: 0, preview: 0, search: 0 };

// Fields that are empty are left out.
const get = (route, fields = {}) => ask(route, { query: Object.entries(fields).filter(([, value]) => value) });

// Figures

const fixed = (value, digits) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
const whole = value => fixed(value, 0);
const compact = value => value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
const cents = () => sum(results.placements).revenue < 10_000 ? 2 : 0;
const money = (value, digits = cents()) => results.currency + fixed(value, digits);
const percent = share => `${Math.round(1000 * share) / 10}%`;
const signed = format => value => (value < 0 ? "−" : "+") + format(Math.abs(value));
const per100 = (count, of) => of ? 100 * count / of : null;
const counted = (count, one, many = `${one}s`) => `${whole(count)} ${count === 1 ? one : many}`;
const date = text => new Date(text).toLocaleDateString("en", { dateStyle: "medium", timeZone: "UTC" });
const sum = rows => Object.fromEntries(COUNTS.map(name => [name, rows.reduce((all, row) => all + row[name], 0)]));

function age(seconds) {
  if (seconds < 7200) return counted(Math.floor(seconds / 60), "minute");
  return seconds < 172_800 ? counted(Math.floor(seconds / 3600), "hour") : counted(Math.floor(seconds / 86_400), "day");
}

const MEASURES = {
  revenue: { name: "Revenue", of: row => row.revenue, format: money, axis: value => results.currency + compact(value) },
  clicks: { name: "Click rate", of: row => per100(row.clicks, row.lists), format: value => `${fixed(value, 1)} per 100 lists`, axis: compact },
  purchases: { name: "Purchase rate", of: row => per100(row.purchases, row.lists), format: value => `${fixed(value, 1)} per 100 lists`, axis: compact },
  lists: { name: "Lists", of: row => row.lists, format: whole, axis: compact },
};

// Parts of the page

const empty = text => element("p", { className: "empty" }, text);
const notice = (text, kind = "") => element("p", { className: `notice ${kind}` }, text);

function choices(names, chosen, choose) {
  return Object.entries(names).map(([value, name]) => element("button", {
    type: "button",
    ariaPressed: String(value === chosen),
    onclick({ target }) {
      for (const each of target.parentNode.children) each.ariaPressed = String(each === target);
      choose(value);
    },
  }, name));
}

// A column is its heading, its cell for a row, and "wide" if a phone leaves it out.
function table(columns, rows) {
  const cells = (tag, content) =>
    columns.map(column => element(tag, { className: column[2] ?? "" }, content(column)));
  return element("table", {},
    element("thead", {}, element("tr", {}, cells("th", ([heading]) => heading))),
    element("tbody", {}, rows.map(row =>
      element("tr", { className: row.isPart ? "part" : "" }, cells("td", ([, cell]) => cell(row))))));
}

// From the first day that has a row until today.
function daysOf(rows) {
  const first = Date.parse(rows[0].day), last = Math.max(Date.parse(rows.at(-1).day), Date.now());
  return Array.from({ length: Math.floor((last - first) / DAY) + 1 },
    (_, at) => new Date(first + at * DAY).toISOString().slice(0, 10));
}

function drawTiles() {
  const all = sum(results.placements), rate = model.hit_rate;
  const tiles = [
    ["Revenue through lists", money(all.revenue), `from ${counted(all.purchases, "purchase")}`],
    ["Clicks per 100 lists", all.lists ? fixed(per100(all.clicks, all.lists), 1) : "–",
      `${counted(all.clicks, "click")} on ${counted(all.lists, "list")}`],
    ["Foreseen this week", rate ? percent(rate.model) : "–",
      rate ? `of purchases; bestsellers ${percent(rate.bestsellers)}` : "no purchase was checked"],
    ["The model's age", age(model.age_seconds), model.data_until ? `its data ends ${date(model.data_until)}` : model.name],
  ];
  $("tiles").replaceChildren(...tiles.map(([name, figure, detail]) => element("div", {},
    element("dt", {}, name), element("dd", {}, element("b", {}, figure), element("small", {}, detail)))));
}

function shownPlacements() {
  const names = new Set([...placements, ...results.placements].map(each => each.placement));
  return [...names].map((name, at) => ({ name, color: seriesColor(at) }));
}

function drawOverTime() {
  if (!results.days.length) {
    return $("over-time").replaceChildren(empty("No list was shown in this period. A site asks for them at /v1/page."));
  }
  const days = daysOf(results.days), { name, of, ...formats } = MEASURES[measure];
  const rows = new Map(results.days.map(row => [`${row.day} ${row.placement}`, row])), nothing = sum([]);
  const series = shownPlacements().map(each =>
    ({ ...each, values: days.map(day => of(rows.get(`${day} ${each.name}`) ?? nothing)) }));
  lines($("over-time"), days, series, { ...formats, label: `${name} by day and placement. The table has the totals.` });
}

function drawPlacements() {
  const rows = shownPlacements().flatMap(({ name, color }) => {
    const own = results.placements.filter(row => row.placement === name);
    const several = new Set(own.map(row => row.experiment).filter(Boolean)).size > 1;
    const label = row => row.variant ? `${several ? `${row.experiment}: ` : ""}${row.variant}` : "no variant";
    const parts = own.some(row => row.variant) ? own.map(row => ({ ...row, label: label(row), isPart: true })) : [];
    return [{ ...sum(own), label: [dot(color), name] }, ...parts];
  });
  const rate = name => row => row.lists ? fixed(per100(row[name], row.lists), 1) : "–";
  $("placement-table").replaceChildren(rows.length ? table([
    ["Placement", row => row.label],
    ["Lists", row => whole(row.lists)],
    ["Clicks", row => whole(row.clicks), "wide"],
    ["Clicks per 100", rate("clicks")],
    ["Purchases", row => whole(row.purchases)],
    ["Purchases per 100", rate("purchases"), "wide"],
    ["Revenue", row => money(row.revenue)],
  ], rows) : "");
}

function drawIntervals(place, experiment, metric) {
  const others = experiment.variants.slice(1), known = others.filter(each => each[metric].difference);
  if (!known.length) return place.replaceChildren(empty("Too few people have taken part to draw an interval."));
  // While the control's own mean may be 0, a share of it says nothing.
  const relative = known.every(each => each[metric].lift);
  const amount = value => metric === "revenue" ? money(value, 2) : fixed(value, 2);
  const format = signed(relative ? share => `${fixed(100 * share, share < 0.1 ? 1 : 0)}%` : amount);
  const rows = others.map(({ variant, [metric]: measured }) => {
    const interval = relative ? measured.lift : measured.difference;
    const text = interval && `${format(interval.estimate)} (${format(interval.low)} to ${format(interval.high)})`;
    return { name: variant, interval, text: text ?? "too few people" };
  });
  const label = rows.map(row => `${row.name}: ${row.text}`).join("; ");
  intervals(place, rows, { axis: signed(relative ? percent : amount), zero: "same", label });
}

function drawExperiment(experiment) {
  const { experiment: name, variants, control } = experiment;
  const chart = element("div", { className: "chart" }), heading = element("h3", {});
  function draw(metric) {
    chosenMetrics.set(name, metric);
    heading.textContent = `${METRICS[metric]} per person, against “${control}”`;
    drawIntervals(chart, experiment, metric);
  }
  const metric = chosenMetrics.get(name) ?? experiment.metric, people = variants.reduce((all, each) => all + each.people, 0);
  const since = experiment.since ? `since ${date(experiment.since)}` : "with nobody yet";
  const [lead, ...rest] = experiment.verdict.split(/(?<=\.) /);
  $("experiments").append(element("section", { className: "panel experiment" },
    element("div", { className: "heading" },
      element("h2", {}, `Experiment: ${name}`),
      element("div", { className: "choices", role: "group", ariaLabel: "What the intervals show" }, choices(METRICS, metric, draw))),
    element("p", { className: "hint" },
      `On ${experiment.placement}, ${experiment.running ? "running" : "ended. It ran"} ${since}. It compares all that ` +
      `${counted(people, "person", "people")} did afterward. The intervals hold however often you look.`),
    element("p", { className: `verdict ${experiment.winner ? "decided" : ""}` }, element("b", {}, lead), ` ${rest.join(" ")}`),
    experiment.warnings.map(text => notice(text)),
    element("div", { className: "pair" },
      element("div", {}, heading, chart),
      element("div", { className: "scroll" }, table([
        ["Per person", row => row.variant],
        ["People", row => whole(row.people)],
        ["Clicks", row => fixed(row.clicks.per_person, 2)],
        ["Purchases", row => fixed(row.purchases.per_person, 2)],
        ["Revenue", row => money(row.revenue.per_person, 2)],
      ], variants)))));
  draw(metric);
}

function drawExperiments() {
  $("experiments").replaceChildren();
  results.experiments.forEach(drawExperiment);
  if (!results.experiments.length) {
    $("experiments").append(element("section", { className: "panel" }, element("h2", {}, "Experiments"),
      empty("There is none. To learn what a placement adds, try it against bestsellers under [experiments] in the project file.")));
  }
}

function drawReasons() {
  const rows = results.reasons.filter(row => row.shown).map(row => {
    const value = per100(row.clicks, row.shown);
    const figure = element("span", {}, element("b", {}, fixed(value, 1)), element("small", {}, ` (${counted(row.clicks, "click")})`));
    return { name: row.reason[0].toUpperCase() + row.reason.slice(1), value, figure };
  });
  $("reasons").replaceChildren(rows.length ? bars(rows.sort((a, b) => b.value - a.value)) : empty("Nothing was shown."));
}

function drawHits() {
  if (!results.hits.length) return $("hits").replaceChildren(empty("No purchase has been checked in this period."));
  const days = daysOf(results.hits);
  const rate = name => days.map(day => {
    const week = results.hits.filter(row => row.day <= day && Date.parse(day) - Date.parse(row.day) < 7 * DAY);
    const total = column => week.reduce((all, row) => all + row[column], 0);
    return total("purchases") ? total(name) / total("purchases") : null;
  });
  const series = [
    { name: "This model", color: "accent", values: rate("hits") },
    { name: "Bestsellers", color: "open", values: rate("popular_hits") },
  ];
  lines($("hits"), days, series, { format: percent, height: 160, label: "The hit rate by day" });
}

function drawItems() {
  $("items").replaceChildren(results.items.length ? table([
    ["Product", row => row.title],
    ["Shown", row => whole(row.shown)],
    ["Clicks per 100", row => row.shown ? fixed(per100(row.clicks, row.shown), 1) : "–"],
    ["Revenue", row => money(row.revenue)],
  ], results.items.slice(0, 15)) : empty("Nothing was shown."));
}

function draw() {
  $("report").hidden = false;
  drawnAt = $("report").clientWidth;
  for (const part of [drawTiles, drawOverTime, drawPlacements, drawExperiments, drawReasons, drawHits, drawItems]) part();
}

async function load() {
  const own = ++turns.results, found = await get("results", { days: $("days").value });
  const [about, inForce] = await Promise.all([get("model"), get("placements")]);
  if (own !== turns.results) return;
  const isFirst = !results;
  [results, model, placements] = [found, about, inForce.placements];
  complain(null);
  $("notices").replaceChildren(
    ...[results.note, ...results.warnings ?? []].filter(Boolean).map(text => notice(text)),
    ...inForce.fault ? [notice(inForce.fault, "bad")] : []);
  if (isFirst) {
    if (!sum(results.placements).revenue) measure = "clicks";
    const names = Object.fromEntries(Object.entries(MEASURES).map(([value, { name }]) => [value, name]));
    $("measures").replaceChildren(...choices(names, measure, value => { measure = value; drawOverTime(); }));
  }
  draw();
  if (isFirst) await startPreview();
}

// The preview

const option = (value, text = value) => element("option", { value }, text);

async function startPreview() {
  $("preview").hidden = !placements.length;
  if (!placements.length) return;
  $("placement").replaceChildren(...placements.map(each => option(each.placement)));
  $("people").replaceChildren(...model.users.map(user => option(user)));
  $("user").value = model.users[0] ?? "";
  await choosePlacement();
}

function choosePlacement() {
  const { list, variants } = placements[$("placement").selectedIndex];
  $("variant").replaceChildren(option("", "Their own"), ...variants.map(each => option(each)));
  $("variant-field").hidden = !variants.length;
  if (["similar", "together"].includes(list)) $("product").value ||= results.items[0]?.title ?? "";
  return preview();
}

async function itemCalled(text) {
  if (!text.trim()) return null;
  const [found] = (await get("items", { search: text.trim(), n: 1 })).items;
  if (!found) throw new Error(`No product is called “${text}”.`);
  return found;
}

function card(row) {
  const title = row.title ?? row.item;
  const image = row.image && element("img", { src: row.image, alt: "", loading: "lazy", onerror: () => image.remove() });
  return element("li", { className: "card" },
    image || null,
    row.promoted ? element("span", { className: "badge" }, "Promoted") : null,
    element("h3", {}, title),
    row.price == null ? null : element("p", { className: "price" }, money(row.price, 2)),
    element("p", { className: "reason" }, row.reason),
    element("button", { type: "button", ariaLabel: `Why is ${title} here?`, onclick: () => preview(row.item) }, "Why is it here?"));
}

// With an item, or a promise of one, it also tells why that is in the list or isn't.
async function preview(why) {
  const own = ++turns.preview;
  try {
    const product = await itemCalled($("product").value), user = $("user").value.trim();
    const found = await get("preview", {
      placement: $("placement").value, variant: $("variant").value, user, items: product?.item, why: await why,
    });
    if (own !== turns.preview) return;
    const about = [
      counted(found.items.length, "item"), user ? `for ${user}` : "for someone unknown",
      product && `beside ${product.title}`, found.variant && `in the variant “${found.variant}”`,
    ];
    $("preview-status").textContent = [`${about.filter(Boolean).join(" ")}.`, ...found.warnings ?? []].join(" ");
    $("cards").replaceChildren(...found.items.map(card));
    showWhy(found.why && [
      element("h3", {}, found.why.title), element("p", {}, found.why.text),
      element("ul", {}, found.why.lines.map(line => element("li", {}, line))),
    ]);
  } catch (error) {
    if (own === turns.preview) showWhy([element("p", {}, error.message)]);
  }
}

function showWhy(parts) {
  $("why").hidden = !parts;
  $("why").replaceChildren(...parts ?? []);
  if (parts) $("why").focus();
}

async function suggest({ target }) {
  const own = ++turns.search, search = target.value.trim();
  const found = search.length > 1 ? (await get("items", { search, n: 8 })).items : [];
  if (own === turns.search) $("matches").replaceChildren(...found.map(each => option(each.title)));
}

function onSubmit(form, action) {
  $(form).onsubmit = event => {
    event.preventDefault();
    action();
  };
}

onSubmit("key-form", () => {
  setKey($("key").value);
  load();
});
onSubmit("preview-form", preview);
onSubmit("why-form", () => preview(itemCalled($("missing").value).then(found => found?.item)));
$("days").onchange = load;
$("placement").onchange = choosePlacement;
$("variant").onchange = () => preview();
$("product").oninput = $("missing").oninput = suggest;
addEventListener("resize", () => results && $("report").clientWidth !== drawnAt && draw());
load();
