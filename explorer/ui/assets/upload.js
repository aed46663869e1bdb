// Sends a file to the server as a stream, and reports its name there.
import { element } from "./element.js";

export default function (root) {
  const { label, accept } = root.data;
  const status = element("span", { role: "status" });
  const button = element("button", { class: "button", onclick: () => input.click() }, label);
  const input = element("input", { type: "file", accept, hidden: "", onchange: send });

  async function send() {
    const [file] = input.files;
    input.value = "";
    [button.disabled, status.textContent] = [true, "Opening…"];
    const response = await fetch("/api/upload", { method: "PUT", body: file }).catch(() => null);
    const answer = (await response?.text()) ?? "The file could not be sent.";
    if (response?.ok) root.report({ upload: answer, name: file.name });
    else [button.disabled, status.textContent] = [false, answer];
  }

  root.replaceChildren(element("div", { class: "upload" }, status, button, input));
}
