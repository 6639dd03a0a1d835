// Finding words in texts, whatever their case, accents, quotes and spacing.
const Search = (() => {
  const SAME = [[/[’‘`´ʼ＇]/gu, "'"], [/[“”„]/gu, '"'], [/[‐‑–—−]/gu, "-"], [/[\u00ad\u200b\ufeff]/gu, ""]];
  const folded = new Map();

  function foldCharacter(character) {
    if (!folded.has(character)) {
      const plain = SAME.reduce((text, [pattern, same]) => text.replace(pattern, same), character);
      const lower = plain.normalize("NFKD").toUpperCase().toLowerCase().replace(/[\u0300-\u036f]/g, "");
      folded.set(character, /[가-힣]/.test(character) ? character : lower);
    }
    return folded.get(character);
  }

  const fold = (text) => text.replace(/[^\0-_a-\x7f]/gu, foldCharacter).toLowerCase();

  /** Any spacing matches any other, and `didn't` matches `did n't`. */
  const source = (words) => words.trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    .replace(/(?<=\S)\s*(n't|')|\s+/g, (_, clitic) => (clitic ? `\\s*${clitic}` : "\\s+"));

  /** Return a pattern for a phrase as whole words, in the scripts that have spaces. */
  function whole(phrase) {
    const letter = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\p{sc=Arabic}\\p{sc=Hebrew}\\d]";
    const edge = `(?:(?<!${letter})|(?!${letter}))`;
    return new RegExp(edge + source(fold(phrase)) + edge, "gu");
  }

  /** Return a pattern for each word of a query. A phrase in quotes matches whole words, once its quotes are closed. */
  const terms = (query) => [...fold(query).matchAll(/"([^"]*)(")?|[^\s"]+/g)]
    .map(([word, phrase, closed]) => [(phrase ?? word).trim(), closed]).filter(([words]) => words)
    .map(([words, closed]) => (closed ? whole(words) : new RegExp(source(words), "gu")));

  /** Return the text nodes of an element, without the captions of its marks. */
  function nodesOf(element) {
    return [...element.childNodes].flatMap((node) => (
      node instanceof Text ? [node] : node.nodeName === "SUP" ? [] : nodesOf(node)));
  }

  /** Return what can be found in some nodes. No match runs from one mark into the next if `markedOnly`. */
  const read = (nodes, markedOnly) => nodes.map((node) => (
    markedOnly && !node.parentNode.closest("mark") ? "\0" : fold(node.data))).join("");

  /** Wrap each match within an element. */
  function highlight(element, patterns, markedOnly) {
    const nodes = nodesOf(element), text = read(nodes, markedOnly), matched = new Uint8Array(text.length);
    for (const found of patterns.flatMap((pattern) => [...text.matchAll(pattern)])) {
      matched.fill(1, found.index, found.index + found[0].length);
    }
    let at = 0;
    for (const node of nodes) {
      const end = at + read([node], markedOnly).length;
      if (matched.subarray(at, end).includes(1)) {
        const runs = [];
        for (const character of node.data) {
          const size = fold(character).length, last = runs.at(-1);
          const inside = size ? matched.subarray(at, at + size).includes(1) : last?.inside;
          if (last && last.inside === inside) last.text += character;
          else runs.push({ text: character, inside });
          at += size;
        }
        node.replaceWith(...runs.map((run) => (run.inside ? Page.element("span", { class: "found" }, run.text) : run.text)));
      }
      at = end;
    }
  }

  return { highlight, nodesOf, read, terms, whole };
})();
