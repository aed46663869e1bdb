const PAGE_SIZE = 100;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const compareText = new Intl.Collator(undefined, { numeric: true }).compare;
const formatted = (number) => number.toLocaleString("en");
const textOf = (cell) => (Array.isArray(cell) ? cell[0] : cell);
const valueOf = (cell) => (Array.isArray(cell) ? cell[1] : cell || null);
let view, sort, matching, first;

// Both the rows and the search are put in this form, so a URL is found whether it is pasted with escapes or typed.
const folded = (text) => text.replace(/(%[0-9a-f]{2})+/gi, unescaped).normalize("NFC").toLowerCase();
// A number is found with or without its separators, and by the digits that its text rounds away.
const searchable = (cell) => (Array.isArray(cell) ? [cell[0], cell[0].replaceAll(",", ""), cell[1]].join("\n") : cell);

function unescaped(escapes) {
  try {
    return decodeURIComponent(escapes);
  } catch {
    return escapes;
  }
}

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function choose(chosen) {
  [view, sort, byId("search").value] = [chosen, null, ""];
  view.texts ??= view.rows.map((row) => folded(row.map(searchable).join("\n")));
  for (const part of ["name", "note", "premise", "query", "notice"]) byId(part).textContent = view[part];
  byId("left-out").textContent =
    view.rows.length < view.total
      ? `Rows were left out: this file holds the first ${formatted(view.rows.length)} of ${view.totalText}. Search and sorting cover only those.`
      : "";
  const tab = (other) =>
    make("button", { ariaPressed: other === view, onclick: () => choose(other) }, `${other.name} (${formatted(other.total)})`);
  byId("views").replaceChildren(...(data.views.length > 1 ? data.views.map(tab) : []));
  select();
}

function select() {
  const wanted = folded(byId("search").value.trim());
  matching = view.rows.filter((_, number) => view.texts[number].includes(wanted));
  if (sort) {
    const compare = view.columns[sort.column].isNumber ? (a, b) => a - b : compareText;
    matching.sort((rowA, rowB) => {
      const [a, b] = [valueOf(rowA[sort.column]), valueOf(rowB[sort.column])];
      return a === null || b === null ? (a === null) - (b === null) : sort.direction * compare(a, b);
    });
  }
  draw(0);
}

function sortBy(column) {
  const usual = view.columns[column].isNumber ? -1 : 1;
  sort = { column, direction: sort?.column === column ? -sort.direction : usual };
  select();
}

function draw(start) {
  first = start;
  const rows = matching.slice(first, first + PAGE_SIZE);
  const total = matching.length === view.total ? view.totalText : `${formatted(matching.length)} of ${view.totalText}`;
  const range = matching.length > PAGE_SIZE ? ` · ${formatted(first + 1)} to ${formatted(first + rows.length)}` : "";
  byId("count").textContent = total + range;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_SIZE >= matching.length;

  const header = ({ label, isNumber }, column) => {
    const ariaSort = sort?.column === column ? (sort.direction > 0 ? "ascending" : "descending") : null;
    return make("th", { className: isNumber ? "number" : "", ariaSort }, make("button", { onclick: () => sortBy(column) }, label));
  };
  const cell = (value, column) => {
    const { isNumber, isUrl } = view.columns[column];
    return make("td", { className: isNumber ? "number" : isUrl || value.length > 30 ? "long" : "" }, textOf(value));
  };
  byId("head").replaceChildren(...view.columns.map(header));
  byId("rows").replaceChildren(...rows.map((row) => make("tr", {}, ...row.map(cell))));
}

for (const part of ["site", "about"]) byId(part).textContent = data[part];
byId("search").oninput = select;
byId("previous").onclick = () => draw(first - PAGE_SIZE);
byId("next").onclick = () => draw(first + PAGE_SIZE);
choose(data.views[0]);
