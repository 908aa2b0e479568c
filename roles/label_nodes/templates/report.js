const SIGNS = { sound: "✓", faulty: "✕", excused: "!", gone: "∅", replaced: "↻", unknown: "?", away: "↗", outside: "·" };
const PAGE = 200;
const LARGE_FLEET = 40;
const FEW_HOSTS = 3;
const [CARDS, CLASSES, FINDINGS] = [2, 7, 8];
const compare = new Intl.Collator("en", { numeric: true }).compare;

// A label is found with its domain and without.
const labelTerms = allLabels.map((label) => [normal(label), normal(label.replace(/^[^=]*\//, ""))]);

function asCard([address, state, fields, remarks]) {
  // A serial or a switch is found without the words around it.
  const bare = fields.map((field) => field.replace(/^(serial|replaces|last seen on) | port .*/g, ""));
  const kinds = remarks.map((text) => text.split(":")[0]);
  return { address, state, fields, remarks, terms: [...fields, ...bare, ...kinds].map(normal) };
}

function asHost([cells, group, cards, remarkRecords, misses, pastFaults, gpuModels, inventoryLabels, otherLabels]) {
  const [name, node] = cells;
  const remarks = remarkRecords.map(([rank, kind, card, detail]) => ({ rank, kind, card, detail }));
  const addresses = cards.map(([address]) => address);
  const otherDevices = remarks.map((remark) => remark.card).filter((address) => address && !addresses.includes(address));
  const pastSerials = pastFaults.flatMap((text) => text.match(/(?<=serial )[^,)]+/) ?? []);
  const terms = [name, node, group, ...cells[CLASSES].split(", "), ...remarks.map((remark) => remark.kind), ...gpuModels, ...otherDevices, ...pastSerials];
  return {
    name, cells, group, remarks, misses, pastFaults, inventoryLabels, otherLabels,
    cards: cards.map(asCard),
    terms: [...terms.map(normal), ...[...inventoryLabels, ...otherLabels].flatMap((place) => labelTerms[place])],
  };
}
const hosts = hostRecords.map(asHost);

// Text only ever becomes a text node or an attribute's value.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
const linkTo = (...fields) => "#" + encodeURIComponent(fields.map((field) => `"${field.replaceAll('"', '""')}"`).join(" "));
const hostLink = (name) => element("a", { className: "name", href: linkTo(name) }, name);
const counted = (items, noun) => `${items.length.toLocaleString("en")} ${noun}${items.length === 1 ? "" : "s"}`;

function fillWhenOpened(details, makeContent) {
  details.addEventListener("toggle", () => details.append(...makeContent()), { once: true });
  return details;
}
const folded = (title, makeContent) => fillWhenOpened(element("details", {}, element("summary", {}, title)), makeContent);

function mapRow(host) {
  const cells = host.cards.filter((card) => card.state !== "outside").map((card) => {
    const title = [...card.fields, ...card.remarks].join(", ");
    const properties = { className: `cell ${card.state}`, href: linkTo(host.name, card.address), title, ariaLabel: `${card.state}: ${title}` };
    return element("a", properties, SIGNS[card.state]);
  });
  return element("div", { className: "row" }, hostLink(host.name), element("span", {}, ...cells), element("span", { className: "bad" }, host.cells[FINDINGS]));
}

const standsOut = (host) => host.cells[FINDINGS] || host.cards.some((card) => ["excused", "gone", "replaced"].includes(card.state));

function mapGroup([name, members]) {
  const sound = hosts.length > LARGE_FLEET ? members.filter((host) => !standsOut(host)) : [];
  const shown = sound.length ? members.filter(standsOut) : members;
  return element("div", { className: "group" },
    element("h3", {}, name || "No leaf group known", " ", element("span", { className: "muted" }, counted(members, "host"))),
    ...shown.map(mapRow),
    sound.length ? folded(counted(sound, "sound host"), () => sound.map(mapRow)) : "");
}

function drawMap() {
  const onMap = hosts.filter((host) => standsOut(host) || host.cards.some((card) => card.state !== "outside"));
  const groups = [...Map.groupBy(onMap, (host) => host.group)].sort(([a], [b]) => !a - !b || compare(a, b));
  const isLarge = hosts.length > LARGE_FLEET && groups.length > FEW_HOSTS;
  const sound = isLarge ? groups.filter(([, members]) => !members.some(standsOut)) : [];
  const asGrid = (some) => element("div", { className: "groups" }, ...some.map(mapGroup));
  document.getElementById("map").append(
    asGrid(groups.filter((group) => !sound.includes(group))),
    sound.length ? folded(counted(sound, "sound leaf group"), () => [asGrid(sound)]) : "");
}

function cardLine(card, isMatch) {
  return element("p", { className: isMatch ? "card match" : "card", tabIndex: -1 },
    element("span", { className: `cell ${card.state}` }, SIGNS[card.state]), " ", card.fields.join(" · "),
    card.state === "outside" ? " · not in the fabric" : "", " ", element("span", { className: "bad" }, card.remarks.join("; ")));
}

function detailLines(host, marked) {
  const line = (text) => element("p", { className: "card" }, text);
  const part = (title, texts) => (texts.length ? [element("h4", {}, title), ...texts.map(line)] : []);
  const told = (remarks) => remarks.map((remark) => `${remark.kind}: ${remark.detail}`);
  const { finding = [], note = [], change = [] } = Object.groupBy(host.remarks, (remark) => remark.rank);
  const isOnItsCard = (remark) => host.cards.some((card) => card.address === remark.card && card.state !== "gone");
  const labels = (places) => places.map((place) => allLabels[place]);
  return [
    ...told(finding.filter((remark) => !isOnItsCard(remark))).map((text) => element("p", { className: "card bad" }, text)),
    ...host.cards.map((card) => cardLine(card, marked.includes(card))),
    ...part("Not in", host.misses),
    ...part("Notes", told(note)),
    ...part("Since the baseline", told(change)),
    ...part("Faults of the last 30 days", host.pastFaults),
    ...part("Inventory labels", labels(host.inventoryLabels)),
    host.otherLabels.length ? folded(counted(host.otherLabels, "other label"), () => labels(host.otherLabels).map(line)) : "",
  ];
}

function hostRows({ host, cards }, isOpen) {
  const cells = host.cells.map((text) => element("td", {}, text));
  cells[0].replaceChildren(hostLink(host.name));
  // In a list of hosts, several cards are only counted.
  const isCounted = !isOpen && cards.length > 1;
  if (isCounted) cells[CARDS].prepend(element("b", {}, cards.length), " of ");
  const listed = isCounted ? [] : cards;
  const lines = isOpen ? detailLines(host, cards) : listed.map((card) => cardLine(card, true));
  const detail = element("tr", {}, element("td", { colSpan: cells.length, className: "cards" }, ...lines));
  return [element("tr", { className: "host" }, ...cells), lines.length ? detail : ""];
}

const table = document.getElementById("hosts");
const filter = document.getElementById("filter");
const more = document.getElementById("more");
const sorted = [...hosts];

function show(limit = PAGE) {
  const matches = findMatches(sorted, filter.value);
  const isOpen = filter.value.trim() !== "" && matches.length <= FEW_HOSTS;
  table.tBodies[0].replaceChildren(...matches.slice(0, limit).flatMap((found) => hostRows(found, isOpen)));
  document.getElementById("shown").textContent = `${matches.length} of ${hosts.length} hosts`;
  more.hidden = matches.length <= limit;
  more.onclick = () => show(limit * 2);
}

// The filter lives in the address, so that links, Back and a reload all agree with it.
function followAddress() {
  filter.value = new URLSearchParams(`q=${location.hash.slice(1)}`).get("q");
  show();
  if (!filter.value) return;
  document.getElementById("list").scrollIntoView();
  const target = table.querySelector(".match") ?? table.querySelector(".host a") ?? filter;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "nearest" });
}

function goToFilter() {
  document.getElementById("list").scrollIntoView();
  filter.focus();
  filter.select();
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
document.getElementById("to-filter").addEventListener("click", goToFilter);
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === filter) return;
  event.preventDefault();
  goToFilter();
});
for (const details of document.querySelectorAll("[data-names]")) {
  fillWhenOpened(details, () => JSON.parse(details.dataset.names).flatMap((name) => [hostLink(name), ", "]).slice(0, -1));
}
// A link to where the address already is raises no event.
document.addEventListener("click", (event) => event.target.closest("a[href]")?.hash === location.hash && followAddress());
addEventListener("hashchange", followAddress);
drawMap();
followAddress();
