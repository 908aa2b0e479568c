const SIGNS = { sound: "✓", faulty: "✕", unknown: "?", away: "↗", outside: "·" };
const PAGE = 200;
const LARGE_FLEET = 40;
const FEW_HOSTS = 3;
const FINDINGS = 8;
const lower = (texts) => texts.map((text) => text.toLowerCase());
const compare = new Intl.Collator("en", { numeric: true }).compare;
const hosts = fleet.map(([cells, group, cards, findings]) => ({
  cells, group, findings,
  name: cells[0],
  terms: lower([cells[0], cells[1], group, ...cells[7].split(", "), ...cells[FINDINGS].split(", ")]),
  cards: cards.map(([address, state, fields, findings]) => ({
    address, state, fields, findings,
    terms: lower([...fields, ...fields.map((field) => field.replace(/^serial | port .*/, "")), ...findings.map((text) => text.split(":")[0])]),
  })),
}));

// Text only ever becomes a text node or an attribute's value.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
const linkTo = (...fields) => "#" + encodeURIComponent(fields.map((field) => `"${field.replaceAll('"', '""')}"`).join(" "));
const counted = (items, noun) => `${items.length.toLocaleString("en")} ${noun}${items.length === 1 ? "" : "s"}`;

function folded(title, makeContent) {
  const details = element("details", {}, element("summary", {}, title));
  details.addEventListener("toggle", () => details.append(...makeContent()), { once: true });
  return details;
}

function mapRow(host) {
  const cells = host.cards.filter((card) => card.state !== "outside").map((card) => {
    const title = [...card.fields, ...card.findings].join(", ");
    return element("a", { className: `cell ${card.state}`, href: linkTo(host.name, card.address), title, ariaLabel: `${card.state}: ${title}` }, SIGNS[card.state]);
  });
  return element("div", { className: "row" },
    element("a", { href: linkTo(host.name) }, host.name), element("span", {}, ...cells), element("span", { className: "bad" }, host.cells[FINDINGS]));
}

function mapGroup([name, members]) {
  const sound = hosts.length > LARGE_FLEET ? members.filter((host) => !host.cells[FINDINGS]) : [];
  return element("div", { className: "group" },
    element("h3", {}, name || "No leaf group known", " ", element("span", { className: "muted" }, counted(members, "host"))),
    ...members.slice(0, members.length - sound.length).map(mapRow),
    sound.length ? folded(counted(sound, "sound host"), () => sound.map(mapRow)) : "");
}

function drawMap() {
  const byName = new Map();
  for (const host of hosts.filter((host) => host.cells[FINDINGS] || host.cards.some((card) => card.state !== "outside"))) {
    (byName.get(host.group) ?? byName.set(host.group, []).get(host.group)).push(host);
  }
  const groups = [...byName].sort(([a], [b]) => !a - !b || compare(a, b));
  // The hosts with findings come first in each group.
  const sound = hosts.length > LARGE_FLEET && groups.length > FEW_HOSTS ? groups.filter(([, members]) => !members[0].cells[FINDINGS]) : [];
  document.getElementById("map").append(
    element("div", { className: "groups" }, ...groups.filter((group) => !sound.includes(group)).map(mapGroup)),
    sound.length ? folded(counted(sound, "sound leaf group"), () => [element("div", { className: "groups" }, ...sound.map(mapGroup))]) : "");
}

// A word may be part of a field. What is in quotes must be a whole one.
function parseFilter(text) {
  return Array.from(text.toLowerCase().matchAll(/"((?:[^"]|"")*)"|([^\s"]+)/g), ([, whole, part]) =>
    part ? (terms) => terms.some((term) => term.includes(part)) : (terms) => terms.includes(whole.replaceAll('""', '"')));
}

function match(host, tests) {
  const rest = tests.filter((test) => !test(host.terms));
  const cards = host.cards.filter((card) => tests.some((test) => test(card.terms)) && rest.every((test) => test(card.terms)));
  return rest.length && !cards.length ? [] : [{ host, cards }];
}

function cardLine(card, isMatch) {
  return element("p", { className: isMatch ? "card match" : "card" },
    element("span", { className: `cell ${card.state}` }, SIGNS[card.state]), " ", card.fields.join(" · "),
    card.state === "outside" ? " · not in the fabric" : "", " ", element("span", { className: "bad" }, card.findings.join("; ")));
}

function hostRows({ host, cards }, isOpen) {
  const cells = host.cells.map((text, column) => element("td", {}, column ? text : element("a", { href: linkTo(text) }, text)));
  const lines = [
    ...(isOpen ? host.findings : []).map((text) => element("p", { className: "card bad" }, text)),
    ...(isOpen ? host.cards : cards).map((card) => cardLine(card, cards.includes(card))),
  ];
  return [element("tr", { className: "host" }, ...cells), lines.length ? element("tr", {}, element("td", { colSpan: cells.length, className: "cards" }, ...lines)) : ""];
}

const table = document.getElementById("hosts");
const filter = document.getElementById("filter");
const more = document.getElementById("more");
const sorted = [...hosts];

function show(limit = PAGE) {
  const tests = parseFilter(filter.value);
  const matches = sorted.flatMap((host) => match(host, tests));
  const isOpen = tests.length > 0 && matches.length <= FEW_HOSTS;
  table.tBodies[0].replaceChildren(...matches.slice(0, limit).flatMap((found) => hostRows(found, isOpen)));
  document.getElementById("shown").textContent = `${matches.length} of ${hosts.length} hosts`;
  more.hidden = matches.length <= limit;
  more.onclick = () => show(limit * 2);
}

// The filter lives in the address, so that links, Back and a reload all agree with it.
function followAddress() {
  filter.value = new URLSearchParams(`q=${location.hash.slice(1)}`).get("q");
  show();
  if (filter.value) document.getElementById("list").scrollIntoView();
}

const headers = Array.from(table.tHead.rows[0].cells);
headers.forEach((header, column) => {
  header.addEventListener("click", () => {
    const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    sorted.sort((a, b) => direction * compare(a.cells[column], b.cells[column]));
    show();
  });
});
filter.addEventListener("input", () => {
  history.replaceState(null, "", "#" + encodeURIComponent(filter.value));
  show();
});
// A link to where the address already is raises no event.
document.addEventListener("click", (event) => event.target.closest("a[href]")?.hash === location.hash && followAddress());
addEventListener("hashchange", followAddress);
drawMap();
followAddress();
