// Streamlit loads this from a blob, where a relative address means nothing.
const load = (name) => import(new URL(`/ui/${name}.js`, location));

export default async function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".la");
  Object.assign(root, { data, setTriggerValue });
  root.dataset.part = data.part;
  const [{ default: draw }, { report, wasHandled, afterPress }] = await Promise.all([load(data.script), load("actions")]);
  root.report = (action) => report(root, action);
  wasHandled(data.handled);
  await afterPress();
  draw(root);
}
