// Children that are strings become text nodes, so no crawled text is ever read as markup.
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export function redraw(root, ...children) {
  const focused = root.contains(document.activeElement) && document.activeElement.id;
  root.replaceChildren(...children);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

// Null if the server has no answer, as when the question was overtaken by a newer one.
export async function ask(route, parameters, options) {
  const response = await fetch(`/api/${route}?${new URLSearchParams(parameters)}`, options).catch(() => null);
  return response?.ok ? response.json().catch(() => null) : null;
}

// The clipboard API is missing on a team server without HTTPS.
export function copy(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  document.execCommand("copy");
  document.removeEventListener("copy", fill);
}
