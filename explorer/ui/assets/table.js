const ARROWS = { ascending: " ↑", descending: " ↓" };

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector("#root");
  const menu = element("div", { role: "menu", popover: "auto", onkeydown: moveInMenu });

  const menuItem = ([label, link]) =>
    element("a", { role: "menuitem", href: link, onclick: (event) => follow(event, link) }, label);

  function follow(event, link) {
    // With a modifier key the browser opens the link in a new tab.
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    menu.hidePopover();
    setTriggerValue("action", { link });
  }

  function openMenu(button, { url, menu: shortcuts }) {
    const copy = () => navigator.clipboard.writeText(url).finally(() => menu.hidePopover());
    menu.replaceChildren(
      element("p", {}, url),
      ...shortcuts.map(menuItem),
      element("button", { role: "menuitem", onclick: copy }, "Copy URL"),
    );
    menu.showPopover();
    const box = button.getBoundingClientRect();
    const fitsBelow = box.bottom + menu.offsetHeight < innerHeight;
    menu.style.top = `${fitsBelow ? box.bottom : box.top - menu.offsetHeight}px`;
    menu.style.left = `${Math.min(box.left, innerWidth - menu.offsetWidth - 8)}px`;
    menu.querySelector("[role=menuitem]").focus();
  }

  function moveInMenu(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const items = [...menu.querySelectorAll("[role=menuitem]")];
    items.at((items.indexOf(event.target) + step) % items.length).focus();
  }

  function urlCell(value, column) {
    const [, site, path] = value.url.match(/^(\w+:\/\/[^/]*)(.*)$/s);
    const button = element("button", {
      "aria-label": `Shortcuts for ${column.name}`,
      "aria-haspopup": "menu",
      onclick: () => openMenu(button, value),
    });
    // The crawl's own host is the same on every row, so it gives way to the path.
    const parts = value.own ? [element("span", { class: "site" }, site), element("span", {}, path)] : [element("span", {}, value.url)];
    return element("div", { title: value.url }, button, ...parts);
  }

  function cell(value, column) {
    let content = value;
    if (value.url) content = urlCell(value, column);
    else if (value && column.style === "status") content = element("span", { class: `badge s${value[0]}` }, value);
    else if (value && column.style === "zone") content = element("span", { class: `badge z-${value}` }, value);
    return element("td", { class: column.style, title: column.style === "text" ? value : null }, content);
  }

  const sortBy = (number) => setTriggerValue("action", { sort: number, view: data.view });
  const header = ({ label, help, style, sorted }, number) =>
    element(
      "th",
      { class: style, scope: "col", "aria-sort": sorted },
      element("button", { title: help, onclick: () => sortBy(number) }, label + (ARROWS[sorted] ?? "")),
    );
  const row = (values) => element("tr", {}, ...values.map((value, number) => cell(value, data.columns[number])));

  root.replaceChildren(
    element(
      "table",
      {},
      element("thead", {}, element("tr", {}, ...data.columns.map(header))),
      element("tbody", {}, ...data.rows.map(row)),
    ),
    data.rows.length ? "" : element("p", { class: "nothing" }, "No rows match. Remove a filter or change the query."),
    menu,
  );
  if (root.dataset.view !== data.view) root.scrollTop = 0;
  root.dataset.view = data.view;
  root.onscroll = () => menu.hidePopover();
  // The table ends where the window does, whatever stands above it.
  root.style.setProperty("--top", `${Math.max(root.getBoundingClientRect().top, 0)}px`);
}
