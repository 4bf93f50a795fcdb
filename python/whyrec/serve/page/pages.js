// What the explorer and the dashboard share. Titles, names and ids only ever become text nodes.

export const $ = id => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(child => child != null));
  return node;
}

// Ids are kept as their text, since a long one doesn't fit a JavaScript number.
const keepIds = (name, value, context) =>
  typeof value === "number" && (["item", "because_of"].includes(name) || /^\d+$/.test(name))
    ? context?.source ?? String(value) : value;

// The key lasts as long as the tab.
export const setKey = key => sessionStorage.setItem("whyrec-key", key.trim());

export async function ask(route, { query, body } = {}) {
  const key = sessionStorage.getItem("whyrec-key");
  const response = await fetch(`v1/${route}?${new URLSearchParams(query)}`, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: key ? { Authorization: `Bearer ${key}` } : {},
  });
  $("key-form").hidden = response.status !== 401;
  if (response.status === 401) throw new Error(key ? "That key is wrong." : "Enter the server's key to read.");
  const answer = JSON.parse(await response.text(), keepIds);
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

export function complain(message) {
  $("fault").hidden = !message;
  $("fault").textContent = message ?? "";
}
addEventListener("unhandledrejection", event => {
  event.preventDefault();
  complain(event.reason.message);
});
