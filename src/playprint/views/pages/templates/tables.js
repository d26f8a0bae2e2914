// Each table.data sorts by a click on a heading, and a long one gets a search box.
// A cell sorts by its data-sort if it has one, and else by its text.
for (const table of document.querySelectorAll("table.data")) {
  const [heading, ...rows] = table.rows;
  for (const cell of table.querySelectorAll(".queue td.number")) {
    cell.dataset.name = heading.cells[cell.cellIndex].textContent;
  }
  if (rows.length < 2) continue;
  const body = rows[0].parentNode;
  const collator = new Intl.Collator("en", {numeric: true});

  for (const cell of heading.cells) {
    const button = document.createElement("button");
    button.append(...cell.childNodes);
    cell.append(button);
    button.onclick = () => {
      const sign = cell.ariaSort === "ascending" ? -1 : 1;
      for (const other of heading.cells) other.ariaSort = null;
      cell.ariaSort = sign > 0 ? "ascending" : "descending";
      const keyed = rows.map(row => {
        const own = row.cells[cell.cellIndex];
        const text = (own?.dataset.sort ?? own?.textContent ?? "").trim();
        const number = parseFloat(text.replaceAll(",", ""));
        return {row, text, number, blank: text === "" || text === "n/a"};
      });
      const numeric = keyed.every(key => key.blank || !Number.isNaN(key.number));
      keyed.sort((a, b) => a.blank - b.blank
        || sign * ((numeric && a.number - b.number) || collator.compare(a.text, b.text)));
      for (const key of keyed) body.append(key.row);
    };
  }

  if (rows.length <= 10) continue;
  const [bar, input, count] = ["div", "input", "output"].map(tag => document.createElement(tag));
  Object.assign(input, {type: "search", placeholder: "Search this table", ariaLabel: "Search this table"});
  input.oninput = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every(word => text.includes(word));
    }
    count.value = input.value && `${rows.filter(row => !row.hidden).length} of ${rows.length} rows`;
  };
  bar.className = "search";
  bar.append(input, count);
  (table.closest(".scroll") ?? table).before(bar);
}
