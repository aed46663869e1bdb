export default function ({ data, parentElement, setTriggerValue }) {
  const focused = parentElement.activeElement?.id;

  const group = ({ field, title, options }) => {
    const most = Math.max(...options.map((option) => option.count), 1);
    const button = ({ value, label, count, selected }) =>
      element(
        "button",
        {
          id: `${field}-${value}`,
          role: "checkbox",
          "aria-checked": selected,
          class: count ? null : "empty",
          style: `--share: ${(100 * count) / most}%`,
          onclick: () => setTriggerValue("action", { field, value }),
        },
        element("span", { class: "label" }, label),
        element("span", { class: "count" }, count.toLocaleString("en")),
      );
    return element("div", { role: "group", "aria-label": title }, element("h3", {}, title), ...options.map(button));
  };

  parentElement.querySelector("#root").replaceChildren(...data.map(group));
  if (focused) parentElement.getElementById(focused)?.focus();
}
