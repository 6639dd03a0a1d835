// What the person has decided, kept in the browser, and the corrections that follow from it.
const queue = Page.data("queue");
const Decisions = (() => {
  const KEY = `review-${queue.key}`, MOST_UNDOS = 200;
  // A row is `{answers, marks, accepted}`. The first two hold what the person changed, by the target's number.
  const fresh = () => ({ at: 0, rows: {}, never: [], undos: [], saved: true });
  const self = { state: Page.recall(KEY) ?? fresh(), kept: true };

  self.keep = () => { self.kept = Page.remember(KEY, self.state); };
  self.follow = (show) => addEventListener("storage", (event) => {  // the same queue may be open in two tabs
    if (event.key !== KEY) return;
    self.state = { ...Page.recall(KEY) ?? fresh(), at: self.state.at };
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

  /** Return the marks that are shown. The suggested ones were for the suggested class, and lapse with it. */
  self.marks = (at, target) => {
    const item = queue.items[at];
    if (!self.takesEvidence(at, target)) return [];
    const stands = queue.targets[target].kind === "rating" || self.answer(at, target) === item.suggested[target];
    return self.state.rows[at]?.marks[target] ?? (stands ? item.evidence[target] : []);
  };

  /** Do something that can be undone. */
  self.change = (action) => {
    const { state } = self;
    state.undos = [...state.undos.slice(1 - MOST_UNDOS), structuredClone({ at: state.at, row: state.rows[state.at], never: state.never })];
    action(state);
    state.saved = false;
  };

  /** Change the present text's row, which makes it a decided one. */
  self.decide = (action) => self.change((state) => action(state.rows[state.at] ??= { answers: {}, marks: {}, accepted: false }));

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
  self.corrections = () => queue.items.map(({ text }, at) => {
    const decided = self.state.rows[at] && { [queue.shape]: answers(at), rationale: rationale(at) };
    const ignore = self.state.never.filter((each) => each.at === at).map((each) => each.phrase);
    if (!decided && !ignore.length) return "";
    const line = JSON.stringify({ text, ...decided, ignore: ignore.length ? ignore : undefined });
    return `${line.replace(/[\x85\u2028\u2029]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`)}\n`;
  }).join("");

  return self;
})();
