// The shortcuts of a URL.
import { ask, copy, element } from "./element.js";

export async function openMenu(root, button) {
  const { url } = button.dataset;
  const shortcuts = (await ask("shortcuts", { ...root.data.scope, url })) ?? [];
  const item = (tag, label, attributes) => element(tag, { role: "menuitem", ...attributes }, label);
  const live = item("a", "Open the live page", { href: url, target: "_blank", rel: "noopener noreferrer" });
  const menu = element(
    "div",
    { role: "menu", popover: "auto", onkeydown: move, onclick: () => menu.hidePopover() },
    element("p", {}, url),
    ...shortcuts.map(([label, href]) => item("a", label, { href })),
    element("hr"),
    ...(/^https?:\/\//.test(url) ? [live] : []),
    item("button", "Copy URL", { onclick: () => copy(url) }),
  );
  menu.ontoggle = ({ newState }) => newState === "closed" && menu.remove();
  root.append(menu);
  menu.showPopover();
  const box = button.getBoundingClientRect();
  menu.style.top = `${Math.max(Math.min(box.bottom, innerHeight - menu.offsetHeight - 8), 8)}px`;
  menu.style.left = `${Math.min(box.right, innerWidth - menu.offsetWidth - 8)}px`;
  menu.querySelector("[role=menuitem]").focus();
}

function move(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const items = [...event.currentTarget.querySelectorAll("[role=menuitem]")];
  items.at((items.indexOf(event.target) + step) % items.length).focus();
}
