const table = document.getElementById("hosts");
const filter = document.getElementById("filter");
const rows = Array.from(table.tBodies[0].rows, (element) => {
  const cells = Array.from(element.cells, (cell) => cell.textContent);
  return { element, cells, text: cells.join(" ").toLowerCase() };
});

function show() {
  const words = filter.value.toLowerCase().split(/\s+/);
  const matching = rows.filter((row) => words.every((word) => row.text.includes(word)));
  const body = document.createElement("tbody");
  body.append(...matching.map((row) => row.element));
  table.tBodies[0].replaceWith(body);
  document.getElementById("shown").textContent = `${matching.length} of ${rows.length} hosts`;
}

const headers = Array.from(table.tHead.rows[0].cells);
const compare = new Intl.Collator("en", { numeric: true }).compare;
headers.forEach((header, column) => {
  header.addEventListener("click", () => {
    const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    rows.sort((a, b) => direction * compare(a.cells[column], b.cells[column]));
    show();
  });
});
filter.addEventListener("input", show);
show();
