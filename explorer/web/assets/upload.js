// Sends files to the server as streams, and reports their names there.
import { element } from "./element.js";

export default function (root) {
  if (root.isSending) return;
  const { label, accept, many } = root.data;
  const status = element("span", { role: "status" });
  const button = element("button", { class: "button", onclick: () => input.click() }, label);
  const input = element("input", { type: "file", accept, hidden: "", multiple: many ? "" : null, onchange: send });

  async function send() {
    const [files, sent] = [[...input.files], []];
    input.value = "";
    root.isSending = button.disabled = true;
    for (const file of files) {
      status.textContent = `Reading ${file.name}…`;
      const response = await fetch("/api/upload", { method: "PUT", body: file }).catch(() => null);
      const answer = (await response?.text()) ?? `${file.name} could not be sent.`;
      if (!response?.ok) {
        [button.disabled, status.textContent] = [false, answer];
        break;
      }
      sent.push({ upload: answer, name: file.name });
    }
    root.isSending = false;
    if (sent.length === files.length) for (const file of sent) root.report(file);
  }

  root.replaceChildren(element("div", { class: "upload" }, button, status, input));
}
