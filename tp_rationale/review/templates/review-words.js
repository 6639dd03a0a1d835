// A text's words, and sums of spans. A span is [start, end], in code points as in Python.
const Words = (() => {
  const WHOLE = /(?:https?:\/\/|www\.)\S*[^\s.,;:!?)]|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|[@#]\w[\p{Script=Latin}\w]*|\b[A-Za-z]{1,8}(?:-\d+)+\b/gu;

  /** Cut a text into pieces `{text, start, end, sentence, word}`. A link, a handle or a reference is one word. */
  function cut(text) {
    const starts = (granularity) => Array.from(new Intl.Segmenter(undefined, { granularity }).segment(text), (each) => each.index);
    const edges = new Set([...starts("word"), text.length]);
    for (const { index, 0: found } of text.matchAll(WHOLE)) {
      for (let inside = index + 1; inside < index + found.length; inside++) edges.delete(inside);
      edges.add(index).add(index + found.length);
    }
    // A text in lower case has sentences too, which the segmenter does not see.
    const stops = Array.from(text.matchAll(/ [.!?] +/g), (each) => each.index + each[0].length);
    const sentences = new Set([...starts("sentence"), ...stops]);
    const cuts = [...edges].sort((one, other) => one - other);
    let end = 0, sentence = 0;
    return cuts.slice(1).map((to, number) => {
      const piece = text.slice(cuts[number], to), start = end;
      end += Array.from(piece).length;
      sentence += sentences.has(cuts[number]);
      return { text: piece, start, end, sentence, word: /\S/.test(piece) };
    });
  }

  const touches = (spans, piece) => spans.some(([start, end]) => start < piece.end && end > piece.start);

  /** Add a span. It joins a neighbour across spaces, but not across the end of a line. */
  function add(spans, span, points) {
    const joined = [];
    for (const [start, end] of [...spans, span].sort((one, other) => one[0] - other[0])) {
      const last = joined.at(-1);
      if (last && /^[^\S\n]*$/.test(points.slice(last[1], start).join(""))) last[1] = Math.max(last[1], end);
      else joined.push([start, end]);
    }
    return joined;
  }

  /** Take a span away, and the spaces that it leaves at an edge. */
  function remove(spans, [from, to], points) {
    return spans.flatMap(([start, end]) => [[start, Math.min(end, from)], [Math.max(start, to), end]]).map(([start, end]) => {
      while (start < end && /\s/.test(points[start])) start++;
      while (start < end && /\s/.test(points[end - 1])) end--;
      return [start, end];
    }).filter(([start, end]) => start < end);
  }

  /** Return the spans in which the `words` spell one of the phrases, whatever their case. */
  function find(phrases, words) {
    const folded = words.map((word) => word.text.toLowerCase());
    return phrases.flatMap((phrase) => {
      const wanted = cut(phrase).filter((piece) => piece.word).map((piece) => piece.text.toLowerCase());
      return words.flatMap((word, first) => (
        wanted.every((each, step) => folded[first + step] === each) ? [[word.start, words[first + wanted.length - 1].end, phrase]] : []));
    });
  }

  return { add, cut, find, remove, touches };
})();
