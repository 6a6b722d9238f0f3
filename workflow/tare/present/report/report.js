const table = document.getElementById("rows");
const rows = [...table.tBodies[0].rows];
const filter = document.getElementById("filter");
const every = document.getElementById("every");

function showMatching() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
    const wanted = every.checked || !row.classList.contains("secondary");
    row.hidden = !wanted || !words.every((word) => text.includes(word));
  }
}

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const collator = new Intl.Collator("en", { numeric: true });
  rows.sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    if (!("value" in a.dataset)) return sign * collator.compare(a.textContent, b.textContent);
    const [x, y] = [a, b].map((cell) => Number(cell.dataset.value));
    // Rows without a number go last in both directions.
    return Number.isNaN(x) - Number.isNaN(y) || sign * (x - y) || 0;
  });
  table.tBodies[0].append(...rows);
}

for (const heading of table.tHead.rows[0].cells) {
  heading.addEventListener("click", () => sortBy(heading));
}
filter.addEventListener("input", showMatching);
every.addEventListener("change", showMatching);
showMatching();
