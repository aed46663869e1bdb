// Writes the DOM as HTML that a parser reads back as the same tree.
//
// outerHTML can't do that. It leaves out shadow roots, and scripts build trees that a parser would
// rearrange, such as a link inside a link. Shadow roots are written where they show, and an element
// that a parser would move is wrapped in a template, which the extractor unwraps.
(() => {
  const set = (names) => new Set(names.split(" "));
  const VOID = set("area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr");
  const NO_CONTENT = set("iframe noembed noframes noscript style template");
  const CLOSES_P = set(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure footer " +
      "form h1 h2 h3 h4 h5 h6 header hgroup hr li listing main menu nav ol p pre search section summary table ul",
  );
  const TABLE_PARTS = set("caption col colgroup tbody td tfoot th thead tr");
  const ROWS = set("tr");
  const ONLY_CHILDREN = new Map([
    ["head", set("base link meta noscript script style template title")],
    ["table", set("caption colgroup tbody tfoot thead")],
    ["colgroup", set("col")],
    ["thead", ROWS],
    ["tbody", ROWS],
    ["tfoot", ROWS],
    ["tr", set("td th")],
  ]);
  // A start tag of these ends an open element of the same family.
  const FAMILIES = new Map(
    ["p", "li", "a", "button", "form", "nobr", "select", "option", "optgroup", "dd dt", "h1 h2 h3 h4 h5 h6"].flatMap(
      (names, number) => names.split(" ").map((name) => [name, 1 << number]),
    ),
  );
  const [P, LI] = [FAMILIES.get("p"), FAMILIES.get("li")];
  const HTML = "http://www.w3.org/1999/xhtml";
  const GRAFT = "<template data-linkatlas-graft>";

  // A form's controls hide its own properties: <input name="attributes"> does.
  const getter = (type, name) => Function.prototype.call.bind(Object.getOwnPropertyDescriptor(type.prototype, name).get);
  const [typeOf, firstChild, nextSibling] = ["nodeType", "firstChild", "nextSibling"].map((name) => getter(Node, name));
  const [nameOf, namespaceOf, attributesOf, shadowOf, slotOf] = [
    "localName", "namespaceURI", "attributes", "shadowRoot", "assignedSlot",
  ].map((name) => getter(Element, name));

  const ESCAPES = { "&": "&amp;", "<": "&lt;", '"': "&quot;", "\r": "&#13;" };
  const escape = (text) => text.replace(/[&<"\r]/g, (character) => ESCAPES[character]);

  const ownChildren = (node) => {
    const children = [];
    for (let child = firstChild(node); child; child = nextSibling(child)) children.push(child);
    return children;
  };
  const isSlotted = (node) => (typeOf(node) === Node.ELEMENT_NODE ? slotOf(node) : node.assignedSlot);
  const shownChildren = (element) => {
    const shadow = shadowOf(element);
    const own = ownChildren(element);
    if (shadow) return [...ownChildren(shadow), ...own.filter((child) => !isSlotted(child))];
    return element instanceof HTMLSlotElement ? [...element.assignedNodes(), ...own] : own;
  };

  const wouldMove = (name, parent, open) => {
    const allowed = ONLY_CHILDREN.get(parent);
    if (allowed) return !allowed.has(name);
    return TABLE_PARTS.has(name) || open & FAMILIES.get(name) || (open & P && CLOSES_P.has(name));
  };

  let html = document.compatMode === "BackCompat" ? "" : "<!DOCTYPE html>";
  const todo = document.documentElement ? [[document.documentElement, "", 0]] : [];
  while (todo.length) {
    const item = todo.pop();
    if (typeof item === "string") {
      html += item;
      continue;
    }
    let [node, parent, open] = item;
    const type = typeOf(node);
    if (type === Node.COMMENT_NODE) {
      html += "<!---->";
    } else if (type === Node.TEXT_NODE || type === Node.CDATA_SECTION_NODE) {
      const text = escape(node.data);
      html += ONLY_CHILDREN.has(parent) && /[^ \t\n\f]/.test(text) ? `${GRAFT}${text}</template>` : text;
    } else if (type === Node.ELEMENT_NODE) {
      const name = nameOf(node);
      const isHtml = namespaceOf(node) === HTML;
      if ((isHtml || name === "svg" || name === "a") && wouldMove(name, parent, open)) {
        html += GRAFT;
        todo.push("</template>");
        open = 0;
      }
      // The parser would take what follows these as text.
      const tag = name === "plaintext" || name === "xmp" ? "pre" : name;
      html += `<${tag}`;
      for (const attribute of attributesOf(node)) html += ` ${attribute.name}="${escape(attribute.value)}"`;
      html += ">";
      if (!(isHtml && VOID.has(name))) todo.push(`</${tag}>`);
      if (name === "script") {
        // Custom fields read JSON-LD. Code would only fill the store.
        if (isHtml && /json/i.test(node.type)) html += node.text.replace(/<(?=\/script|!--)/gi, "\\u003c");
      } else if (!NO_CONTENT.has(name)) {
        if (name === "ul" || name === "ol") open &= ~LI;
        open |= FAMILIES.get(name);
        const children = shownChildren(node);
        for (let index = children.length - 1; index >= 0; index--) todo.push([children[index], name, open]);
      }
    }
  }

  const loaded = performance.getEntriesByType("resource").map((entry) => [entry.name, entry.initiatorType]);
  try {
    // The tab's next page starts afresh. Only a script can clear these two.
    window.name = "";
    sessionStorage.clear();
  } catch {
    // A sandboxed page has no storage.
  }
  return JSON.stringify({ html, url: location.href, loaded });
})();
