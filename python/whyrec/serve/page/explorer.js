// The explorer. Nothing here writes to the store.

import { $, ask, complain, element, setKey } from "./pages.js";

const PARTS = 12; // shown before "all parts"
const SOURCES = {
  item: "chosen together", learned: "added by training", neighbors: "similar people",
  popularity: "popularity", repeat: "chosen before",
};

const fresh = () => ({ user: null, history: [], liked: [], unliked: [], muted: [] });
let state = fresh(), view = "shelves", shown = new Set(), turn = 0, searches = 0;

const button = (text, label, onclick, className = "") =>
  element("button", { type: "button", ariaLabel: label, onclick, className }, text);

const person = () => ({
  user: state.user,
  history: state.liked.map(each => each.item),
  mute: [...state.unliked, ...state.muted.map(fact => [fact.predicate, fact.object])],
});
const described = async ids => (await ask("items", { query: ids.map(id => ["item", id]) })).items;

function change(changes) {
  Object.assign(state, changes);
  $("why").close();
  return refresh();
}
const like = ({ item, title }) =>
  change({ liked: [...state.liked.filter(each => each.item !== item), { item, title: title ?? item }] });
const muter = fact =>
  button(`Mute ${fact.name}`, null, () => change({ muted: [...state.muted.filter(each => each.name !== fact.name), fact] }));

async function refresh() {
  const own = ++turn, shelved = view === "shelves" && (state.history.length || state.liked.length);
  // The control that was used may be about to go. Its place in the page keeps the focus.
  const region = document.activeElement.closest("#shelves, #history, #muted");
  const place = region && [...region.querySelectorAll("button")].indexOf(document.activeElement);
  drawPerson();
  $("lists").ariaBusy = "true";
  try {
    const sizes = shelved ? { n: 4, shelves: 5 } : { n: 20, explain: "short" };
    const answer = await ask(shelved ? "shelves" : "recommend", { body: { ...person(), ...sizes } });
    const items = await described(answer.items.filter(row => row.reason_facts.length).map(row => row.item));
    if (own !== turn) return;
    complain(answer.warnings?.join(" "));
    drawLists(answer.items, items.flatMap(each => each.facts));
  } finally {
    if (own === turn) $("lists").ariaBusy = "false";
  }
  if (region && document.activeElement === document.body) {
    const buttons = region.querySelectorAll("button");
    (buttons[Math.min(place, buttons.length - 1)] ?? $("search")).focus({ preventScroll: true });
  }
}

function drawPerson() {
  const line = (title, note, action, className = "") =>
    element("li", { className }, element("span", {}, title, " ", element("small", {}, note)), action);
  const added = state.liked.map(each => line(each.title, "", button("Unlike", `Unlike ${each.title}`,
    () => change({ liked: state.liked.filter(other => other !== each) }), "quiet")));
  const held = state.history.map(({ item, title, rating, count, liked }) => {
    const off = state.unliked.includes(item), verb = off ? "Undo" : liked ? "Unlike" : "Ignore";
    const toggle = () => change({ unliked: off ? state.unliked.filter(id => id !== item) : [...state.unliked, item] });
    const note = rating != null ? `rated\u00a0${rating}` : count > 1 ? `${count}\u00a0times` : "";
    return line(title, note, button(verb, `${verb} ${title}`, toggle, "quiet"), off ? "off" : "");
  });
  $("history").replaceChildren(...added.reverse(), ...held);
  $("history-heading").textContent = `History (${added.length + held.length})`;
  $("history-section").hidden = !(added.length || state.user);
  $("muted").replaceChildren(...state.muted.map(fact => button(`${fact.name} ×`, `Unmute ${fact.name}`,
    () => change({ muted: state.muted.filter(other => other !== fact) }))));
  $("muted-section").hidden = !state.muted.length;
}

function drawLists(rows, facts) {
  const personal = rows.some(row => row.personal);
  const headingOf = row => row.shelf ?? (personal ? "Best first" : "Popular");
  const cited = row => facts.find(fact => row.reason_facts.some(([p, o]) => fact.predicate === p && fact.object === o));
  const card = (row, fact) => {
    const title = row.title ?? row.item, reason = element("span", {}, row.reason, " ", element("b", {}, "Why?"));
    return element("li", { className: shown.size && !shown.has(row.item) ? "card new" : "card" },
      element("h3", {}, title),
      button(reason, null, () => explain(row.item, title), "reason"),
      element("p", { className: "chips" }, button("Like", `Like ${title}`, () => like(row), "like"), fact && muter(fact)));
  };
  $("shelves").replaceChildren(...[...new Set(rows.map(headingOf))].map(heading => {
    const own = rows.filter(row => headingOf(row) === heading), named = own.map(cited);
    const common = new Set(named).size === 1 ? named[0] : null; // which is muted beside the heading
    return element("section", {},
      element("div", { className: "chips heading" }, element("h2", {}, heading), common && muter(common)),
      element("ul", { className: "cards" }, ...own.map((row, at) => card(row, common ? null : named[at]))));
  }));
  const changed = shown.size ? rows.filter(row => !shown.has(row.item)).length : 0;
  shown = new Set(rows.map(row => row.item));
  $("status").textContent = !rows.length ? "There is nothing left to recommend."
    : personal ? `${rows.length} items for ${state.user ? `user ${state.user}` : "you"}${changed ? `, ${changed} of them new` : ""}.`
    : `${state.user ? `No history counts for user ${state.user}. ` : ""}Like an item to make this personal.`;
}

function bars(headings, rows) {
  const largest = Math.max(...rows.map(row => Math.abs(row.amount)));
  const head = headings.map((text, at) => element("th", { className: at === headings.length - 1 ? "number" : "" }, text));
  return element("table", {}, element("tr", {}, ...head, element("td", { className: "gauge" })), ...rows.map(row => {
    const bar = element("div", { className: row.amount < 0 ? "bar against" : "bar" });
    bar.style.width = `${100 * Math.abs(row.amount) / largest}%`;
    return element("tr", {}, ...row.cells.map(text => element("td", {}, text)),
      element("td", { className: "number" }, row.text), element("td", {}, bar));
  }));
}

async function explain(item, title) {
  const [why, [{ facts }]] = await Promise.all([ask("explain", { body: { ...person(), item } }), described([item])]);
  const figure = amount => String(Number(amount.toPrecision(4)));
  const row = (cells, amount) => ({ cells, amount, text: figure(amount) });
  const parts = why.reasons.map(part => {
    const fact = facts.find(each => each.predicate === part.predicate && each.object === part.object);
    const through = fact?.name ?? part.object ?? SOURCES[part.kind] ?? part.kind;
    return row([part.title ?? "", through], part.contribution);
  }).sort((a, b) => Math.abs(b.amount) - Math.abs(a.amount));
  const rest = parts.slice(PARTS), headings = ["From", "Through", "Adds"];
  const sum = row([`${rest.length} smaller parts`, ""], rest.reduce((total, each) => total + each.amount, 0));
  const table = bars(headings, rest.length ? [...parts.slice(0, PARTS), sum] : parts);
  const all = button("Show every part", null, () => {
    all.remove();
    table.replaceWith(bars(headings, parts));
  });
  const themes = why.themes.map(({ text, share }) => ({ cells: [text], amount: share, text: `${Math.round(100 * share)}%` }));
  $("why-title").textContent = title;
  $("why-body").replaceChildren(...[
    themes.length && bars(["What speaks for it", "Share"], themes),
    element("p", { className: "note" }, why.notes.join(" ")),
    element("h3", {}, `The parts add up to its score, ${figure(why.score)}`), table, rest.length && all,
    facts.length && element("h3", {}, "See less of"),
    element("p", { className: "chips" }, ...facts.map(muter)),
  ].filter(Boolean));
  $("why").showModal();
}

async function search() {
  const own = ++searches, text = $("search").value.trim();
  const found = text ? (await ask("items", { query: { search: text, n: 8 } })).items : [];
  if (own !== searches) return;
  const choose = each => {
    $("search").value = "";
    $("search").focus();
    search();
    return like(each);
  };
  $("found").replaceChildren(...found.map(each => element("li", {}, button(each.title, `Like ${each.title}`, () => choose(each)))));
  if (text && !found.length) $("found").append(element("li", { className: "note" }, "No title is like that."));
}

async function pick(user) {
  const history = user ? (await ask("users", { query: { user } })).items : [];
  $("user").value = user;
  state = fresh();
  shown = new Set();
  return change({ user: user || null, history });
}

async function start() {
  const about = await ask("model");
  $("about").textContent = `${about.name} · ${about.summary.split("\n")[0].replace(/\(.*\):/, ":")}`;
  $("examples").replaceChildren(...about.users.map(user => button(user, `Show user ${user}`, () => pick(user))));
  return refresh();
}

const submit = (id, work) => $(id).addEventListener("submit", event => {
  event.preventDefault();
  work();
});
submit("user-form", () => pick($("user").value.trim()));
submit("search-form", () => search().then(() => $("found").querySelector("button")?.click()));
submit("key-form", () => {
  setKey($("key").value);
  start();
});
$("search").addEventListener("input", search);
$("search-form").addEventListener("keydown", event => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], stops = [$("search"), ...$("found").querySelectorAll("button")];
  if (!step) return;
  event.preventDefault();
  stops[stops.indexOf(document.activeElement) + step]?.focus();
});
$("reset").addEventListener("click", () => pick("").then(() => $("search").focus()));
for (const name of ["shelves", "list"]) {
  $(`view-${name}`).addEventListener("click", () => {
    view = name;
    for (const each of document.querySelectorAll(".views button")) each.ariaPressed = String(each.id === `view-${name}`);
    refresh();
  });
}
start();
