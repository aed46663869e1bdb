// Searching and the keyboard in dropdowns and menus, and keeping one open while its part is drawn again.
const ITEMS = ":is(a, button, input):not([hidden])";

export function search(box) {
  const words = box.value.toLowerCase().split(/\s+/);
  for (const option of box.parentElement.querySelectorAll("[role=option]")) {
    const text = `${option.textContent} ${option.title}`.toLowerCase();
    option.hidden = !words.every((word) => text.includes(word));
  }
}

export function useKeys(event) {
  const popover = event.target.closest("[popover]");
  if (!popover) return;
  if (event.key === "Enter" && event.target.type === "search") return bestMatch(popover, event.target.value)?.click();
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const items = [...popover.querySelectorAll(ITEMS)];
  items.at((items.indexOf(event.target) + step) % items.length).focus();
}

function bestMatch(popover, typed) {
  const options = typed.trim() ? [...popover.querySelectorAll("[role=option]:not([hidden])")] : [];
  return options.find((option) => option.textContent.toLowerCase() === typed.trim().toLowerCase()) ?? options[0];
}

export function afterChoice(item) {
  const popover = item.closest("[popover]");
  const box = popover?.querySelector("[type=search]");
  if (box) {
    box.value = "";
    search(box);
  }
  if (item.closest("[aria-multiselectable]")) box.focus();
  else popover?.hidePopover();
}

export function keepingOpen(root, draw) {
  const old = root.querySelector("[id]:popover-open");
  const [typed, top] = [old?.querySelector("[type=search]")?.value, old?.querySelector("[role=listbox]")?.scrollTop];
  draw();
  const popover = old && document.getElementById(old.id);
  popover?.showPopover();
  const box = popover?.querySelector("[type=search]");
  if (!box) return;
  box.value = typed;
  search(box);
  popover.querySelector("[role=listbox]").scrollTop = top;
}
