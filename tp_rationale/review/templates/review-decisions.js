// What the person has decided, kept in the browser, and the corrections that follow from it.
const queue = Page.data("queue");
function decisions(show) {
  const MOST_UNDOS = 200;
  // A row is `{answers, marks, accepted}`. The first two hold what the person changed, by the target's number.
  // A `sitting` lasts until the person starts again, and each file that it saves holds all of it.
  const fresh = () => ({ at: 0, rows: {}, never: [], undos: [], saved: true, name: "", sitting: Math.random().toString(36).slice(2) });
  const self = Work(`review-${queue.key}`, fresh, (earlier) => {
    self.state.at = earlier.at;  // each tab stays at its own text
    show();
  });

  self.count = () => Object.keys(self.state.rows).length;

  self.answer = (at, target) => {
    const changed = self.state.rows[at]?.answers ?? {};
    return target in changed ? changed[target] : queue.items[at].suggested[target];
  };

  /** Tell whether a target has an answer that words could be evidence for. */
  self.takesEvidence = (at, target) => {
    const answer = self.answer(at, target);
    return queue.targets[target].kind === "tag" ? answer === "yes" : answer !== null;
  };

  /** Return the marks that come with the present answer: the row's own, or those of the suggestion. A rating has no side. */
  self.offered = (at, target) => {
    const { given, givenMarks, suggested, evidence } = queue.items[at], answer = self.answer(at, target);
    if (answer === given?.[target] && givenMarks[target].length) return givenMarks[target];
    return answer === suggested[target] || queue.targets[target].kind === "rating" ? evidence[target] : [];
  };

  /** Return the marks that are shown. */
  self.marks = (at, target) => (self.takesEvidence(at, target) ? self.state.rows[at]?.marks[target] ?? self.offered(at, target) : []);

  /** Do something that can be undone. */
  self.change = (action) => {
    const { state } = self;
    state.undos = [...state.undos.slice(1 - MOST_UNDOS), structuredClone({ at: state.at, row: state.rows[state.at], never: state.never })];
    action(state);
    state.saved = false;
  };

  /** Change the present text's row. The text is decided while its row holds anything. */
  self.decide = (action) => self.change(({ rows, at }) => {
    const row = rows[at] ??= { answers: {}, marks: {}, accepted: false };
    action(row);
    if (!row.accepted && !Object.keys({ ...row.answers, ...row.marks }).length) delete rows[at];
  });

  self.undo = () => {
    const { state } = self, { at, row, never } = state.undos.pop();
    Object.assign(state, { at, never, saved: false });
    if (row) state.rows[at] = row;
    else delete state.rows[at];
  };

  function answers(at) {
    const all = queue.targets.map(({ name }, target) => [name, self.answer(at, target)]);
    if (queue.shape === "label") return all[0][1];
    if (queue.shape === "labels") return all.filter(([, answer]) => answer === "yes").map(([name]) => name);
    return Object.fromEntries(all.filter(([, answer]) => answer !== null));
  }

  function rationale(at) {
    const row = self.state.rows[at];
    const vouched = queue.targets.flatMap(({ name }, target) => {
      const marks = self.marks(at, target);
      return (target in row.marks && self.takesEvidence(at, target)) || (row.accepted && marks.length) ? [[name, marks]] : [];
    });
    if (vouched.length) return queue.shape === "label" ? vouched[0][1] : Object.fromEntries(vouched);
  }

  /** Return the JSON Lines that `train --corrections` reads. */
  self.corrections = (time) => queue.items.map(({ text }, at) => {
    const decided = self.state.rows[at] && { [queue.shape]: answers(at), rationale: rationale(at) };
    const ignore = self.state.never.filter((each) => each.at === at).map((each) => each.phrase);
    if (!decided && !ignore.length) return "";
    const { name, sitting } = self.state;
    const line = JSON.stringify({ text, ...decided, ignore: ignore.length ? ignore : undefined, saved_by: { name, time, sitting } });
    return `${line.replace(/[\x85\u2028\u2029]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`)}\n`;
  }).join("");

  return self;
}
