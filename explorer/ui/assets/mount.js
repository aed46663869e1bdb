// Streamlit loads this from a blob, where a relative address means nothing.
export default async function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".la");
  root.data = data;
  root.report = (action) => setTriggerValue("action", action);
  const { default: draw } = await import(new URL(`/ui/${data.script}.js`, location));
  draw(root);
}
