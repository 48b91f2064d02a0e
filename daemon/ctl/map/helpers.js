const $ = selector => document.querySelector(selector);

// Names come from hosts. They reach the page as text nodes alone, never as markup.
function fill(target, {onclick, ...attributes}, children) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
  if (onclick) target.onclick = onclick;
  for (const child of children.flat()) if (child) target.append(child);
  return target;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS($("#map").namespaceURI, tag), attributes, children);
const replaceContent = (selector, ...children) =>
  $(selector).replaceChildren(fill(new DocumentFragment(), {}, children));

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const most = (items, value) => items.reduce((top, item) => Math.max(top, value(item)), 0);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const counted = (count, one, many = one + "s") => `${count} ${count === 1 ? one : many}`;
const classes = (...names) => names.filter(Boolean).join(" ");
const inNameOrder = new Intl.Collator("en", {numeric: true}).compare;

// Lists of the items that have the same key, in the order of their first items.
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

// Lists of the items that reach each other without leaving `items`.
function components(items, neighboursOf) {
  const unseen = new Set(items), firstOf = new Map();
  for (const first of items) {
    const reached = unseen.delete(first) ? [first] : [];
    for (const item of reached) {
      firstOf.set(item, first);
      reached.push(...neighboursOf(item).filter(next => unseen.delete(next)));
    }
  }
  return groupBy(items, item => firstOf.get(item));
}
