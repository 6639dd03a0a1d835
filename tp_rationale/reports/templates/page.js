// What every page's script may use. A user's text reaches a page only as a text node.
const Page = (() => {
  // The same characters as `messages.UNSAFE`, but for tabs and line breaks.
  const UNSAFE = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufff9-\ufffb\u{e0000}-\u{e007f}]|\r(?!\n)/gu;

  // The flags of England, Scotland and Wales are written with tags.
  const FLAGS = ["gbeng", "gbsct", "gbwls"].map((code) => String.fromCodePoint(0x1f3f4, ...Array.from(`${code}\x7f`, (each) => 0xe0000 + each.charCodeAt(0))));
  const FLAG_OR_UNSAFE = new RegExp([...FLAGS, UNSAFE.source].join("|"), "gu");

  /** Spell out each character that could hide or reorder a text. */
  const printable = (text) => String(text).replace(FLAG_OR_UNSAFE, (character) => {
    if (FLAGS.includes(character)) return character;
    const code = character.codePointAt(0);
    const [letter, digits] = code < 0x100 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
    return character === "\r" ? "\\r" : `\\${letter}${code.toString(16).padStart(digits, "0")}`;
  });

  /** Make an element. `onclick` and its like are listeners; an attribute or child that is null or false is left out. */
  function element(tag, attributes = {}, ...children) {
    const made = document.createElement(tag);
    const given = (value) => value !== null && value !== undefined && value !== false;
    for (const [name, value] of Object.entries(attributes)) {
      if (typeof value === "function") made.addEventListener(name.slice(2), value);
      else if (given(value)) made.setAttribute(name, value === true ? "" : value);
    }
    for (const child of children.flat(Infinity).filter(given)) made.append(child instanceof Node ? child : printable(child));
    return made;
  }

  /**
   * Return the nodes of a text with its spans marked. Offsets count code points, as in Python, and spans may overlap.
   * A span is `{start, end}`, and may have `against` and a `caption`. `found` are search matches in the same offsets.
   */
  function marked(text, spans, found = []) {
    const points = Array.from(text);
    const pieces = (from, to, ranges) => {
      const edges = ranges.flatMap((range) => [range.start, range.end]).filter((edge) => from < edge && edge < to);
      const cuts = [...new Set([from, to, ...edges])].sort((one, other) => one - other);
      return cuts.slice(1).map((end, index) => (
        { start: cuts[index], end, inside: ranges.filter((range) => range.start < end && range.end > cuts[index]) }));
    };
    return pieces(0, points.length, spans).flatMap(({ start, end, inside }) => {
      const keys = inside.flatMap((span) => span.keys ?? []);
      const nodes = pieces(start, end, [...found, ...keys]).map((piece) => {
        const part = points.slice(piece.start, piece.end).join("");
        const isFound = piece.inside.some((range) => !keys.includes(range));
        const node = isFound ? element("span", { class: "found" }, part) : document.createTextNode(printable(part));
        return piece.inside.some((range) => keys.includes(range)) ? element("b", {}, [node]) : node;
      });
      if (!inside.length) return nodes;
      const caption = inside.filter((span) => span.end === end && span.caption).map((span) => span.caption).join(", ");
      const mark = element("mark", { class: inside.every((span) => span.against) && "against" }, nodes);
      return caption ? [mark, element("sup", { dir: "auto" }, caption)] : [mark];
    });
  }

  // Paper cannot be unfolded.
  addEventListener("beforeprint", () => {
    const closed = document.querySelectorAll("details:not([open])");
    for (const each of closed) each.open = true;
    addEventListener("afterprint", () => closed.forEach((each) => { each.open = false; }), { once: true });
  });

  const byId = (id) => document.getElementById(id);
  const data = (id) => JSON.parse(byId(id).textContent);
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  return { byId, counted, data, element, marked };
})();
