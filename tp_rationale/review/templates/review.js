// The review page: what is shown, and what the mouse, a finger and the keys do.
(() => {
  const { byId, element, counted } = Page;
  const { targets, items } = queue;
  const Decisions = decisions(show);
  const KEYED = 9, numbers = targets.map((_, target) => target);
  const tags = numbers.filter((target) => targets[target].kind === "tag");
  const HINTS = {
    word: "Choose a word to mark or unmark it as evidence.",
    sentence: "Choose any word of a sentence to mark or unmark all of it.",
    never: "Choose a word that the model must never rely on, in any text. Choose it again to allow it.",
  };
  let shownAt, points, pieces, words, groups, active, cursor, drag, tool = "word";

  const at = () => Decisions.state.at;
  const item = () => items[at()];
  const answer = (target) => Decisions.answer(at(), target);
  const marks = (target) => Decisions.marks(at(), target);
  const quote = ([start, end]) => points.slice(start, end).join("");
  const shortened = (text, most) => (Array.from(text).length > most ? `${Array.from(text).slice(0, most - 1).join("")}…` : text);
  const fill = (id, ...children) => byId(id).replaceChildren(...element("p", {}, children).childNodes);
  const say = (message) => fill("said", message);
  const markable = () => numbers.filter((target) => !tags.includes(target) || answer(target) === "yes");
  /** Return the targets that the keys can go to. While no tag is on, the first stands for them all. */
  const stops = () => [...markable(), ...(tags.some((target) => answer(target) === "yes") ? [] : tags.slice(0, 1))];

  function summary(answerOf) {
    const lines = numbers.flatMap((target) => {
      const { name, kind } = targets[target], own = answerOf(target);
      if (kind === "tag") return own === "yes" ? [name] : [];
      return own === null ? [] : [name ? `${name}: ${own}` : `${own}`];
    });
    return lines.join(", ") || "no tags";
  }

  // Building the parts of one text

  function buildText() {
    points = Array.from(item().text);
    pieces = Words.cut(item().text);
    words = pieces.filter((piece) => piece.word);
    const fields = new Map(item().fields.filter(([, start, end]) => start < end).map(([name, start]) => [start, name]));
    // One child holds them all. Putting the words in one by one takes quadratic time.
    fill("text", element("div", {}, pieces.map((piece) => {
      piece.node = Object.assign(element("span", {}, piece.text), { piece });
      return [fields.has(piece.start) && element("small", {}, fields.get(piece.start)), piece.node];
    })));
    byId("text").scrollTop = 0;
  }

  /** Return the buttons of one question, or of all the tags. An option is a target and the answer that it gives. */
  function buildGroup(members) {
    const [first] = members, { name, kind, choices, range } = targets[first], { given, suggested, likeliest, likeliestTags } = item();
    let options = kind === "tag"
      ? members.map((target) => ({ target, value: "yes", name: targets[target].name, rank: likeliestTags.indexOf(target) }))
      : choices.map((value) => ({ target: first, value, name: `${value}`, rank: likeliest[first].indexOf(value) }));
    const many = kind !== "rating" && options.length > KEYED;
    if (many) {
      const place = ({ target, value, rank }) => (suggested[target] === value ? -2 : given?.[target] === value ? -1 : rank < 0 ? KEYED : rank);
      options = options.sort((one, other) => place(one) - place(other));
    }
    for (const option of options) {
      const { target, value } = option, now = given?.[target] === value;
      const note = now ? "now" : suggested[target] === value && "suggested";
      option.hint = element("kbd", { "aria-hidden": "true" });
      option.node = element("button", { onclick: () => choose(option) }, option.hint, element("bdi", {}, option.name), note && element("small", {}, note));
    }
    const group = { members, options, kind, quotes: element("p", { class: "muted quotes" }) };
    if (many) group.input = element("input", { type: "search", placeholder: `Find one of ${options.length}`, "aria-label": "Find a label", oninput: show });
    if (kind === "rating") {
      const [min, max] = range ?? [];
      group.input = element("input", { type: "number", step: "any", min, max, "aria-label": name || "Rating", onchange: ({ target: input }) => {
        if (!input.validity.valid) return;  // it stays in its box, and holds up Accept
        if (input.value) choose({ target: first, value: input.valueAsNumber });
        else act(() => say("A rating must be a number."));
      } });
    }
    group.input?.addEventListener("keydown", (event) => {
      if (!["Enter", "Escape"].includes(event.key) || event.isComposing) return;
      event.preventDefault();
      if (event.key === "Enter" && !group.input.reportValidity()) return;
      const [best] = matching(group), asked = many && event.key === "Enter" && group.input.value.trim();
      if (asked && !best) return say("No label has that in its name.");
      if (many) group.input.value = "";
      byId("text").focus({ preventScroll: true });
      if (asked) choose(best);
      else show();
    });
    const title = kind === "tag" ? "Tags" : name || (kind === "rating" ? "Rating" : "Label");
    const now = kind === "rating" && given && ![null, ...choices].includes(given[first]) && element("span", { class: "muted" }, ` now ${given[first]}`);
    group.node = element("fieldset", {}, element("legend", {}, title, now), many && group.input,
      element("div", { class: many ? "options many" : "options" }, options.map((option) => option.node)), !many && group.input, group.quotes);
    return group;
  }

  /** Return the options whose names hold every word that was typed, an exact match first. */
  function matching({ options, input }) {
    const plain = (text) => text.toLowerCase().replace(/[_\s]+/g, " ").trim();
    const typed = input?.type === "search" ? plain(input.value) : "";
    const found = options.filter(({ name }) => typed.split(" ").every((part) => plain(name).includes(part)));
    return found.sort((one, other) => (plain(other.name) === typed) - (plain(one.name) === typed));
  }

  const activeGroup = () => groups.find((group) => group.members.includes(active));

  function build() {
    buildText();
    groups = [...numbers.filter((target) => !tags.includes(target)).map((target) => [target]), ...(tags.length ? [tags] : [])].map(buildGroup);
    fill("answers", groups.map((group) => group.node));
    byId("answers").scrollTop = 0;
    fill("reason", item().reason);
    active = markable().find((target) => item().given && item().given[target] !== item().suggested[target]);
    cursor = drag = undefined;
    if (tool === "never") tool = "word";  // or a tap that was meant as a mark would ban a word from every text
  }

  // Showing the state

  function showText() {
    const own = marks(active), never = Words.find(Decisions.state.never.map((each) => each.phrase), words);
    const edited = active in (Decisions.state.rows[at()]?.marks ?? {});
    const others = [...numbers.filter((target) => target !== active).flatMap(marks), ...(edited ? [] : [...item().evidence[active], ...item().opposed])];
    const dragged = drag ? [between(drag.from, drag.to)] : [];
    for (const piece of pieces) {
      const marked = Words.touches(own, piece);
      const classes = { word: piece.word, marked, faint: !marked && Words.touches(others, piece), never: Words.touches(never, piece),
        dragged: Words.touches(dragged, piece), cursor: piece === words[cursor] };
      const wanted = Object.keys(classes).filter((name) => classes[name]).join(" ");
      if (piece.node.className !== wanted) piece.node.className = wanted;
    }
  }

  function showGroup(group) {
    const found = matching(group), keyed = group === activeGroup();
    const byValue = group.kind === "rating" && group.options.some(({ name }) => /^\d$/.test(name));
    for (const option of group.options) {
      const place = found.indexOf(option);
      option.key = !keyed || place < 0 ? "" : byValue ? option.name.match(/^\d$/)?.[0] ?? "" : place < KEYED ? `${place + 1}` : "";
      Object.assign(option.hint, { textContent: option.key, hidden: ["", option.name].includes(option.key) });
      Object.assign(option.node, { hidden: place < 0, tabIndex: place < KEYED || group.kind === "rating" ? 0 : -1, ariaPressed: answer(option.target) === option.value });
    }
    if (group.kind === "rating") group.input.value = answer(group.members[0]) ?? "";
    const lines = targets.length < 2 ? [] : group.members.filter((target) => marks(target).length).map((target) => (
      `${group.kind === "tag" ? targets[target].name : "Evidence"}: ${shortened(marks(target).map(quote).join(" … "), 90)}`));
    group.quotes.replaceChildren(...lines.map((line) => element("div", {}, line)));
  }

  function showItem() {
    if (!stops().includes(active)) active = stops().find((target) => tags.includes(target) && tags.includes(active)) ?? stops()[0];
    showText();
    groups.forEach(showGroup);
    const whose = (target) => element("button", { id: `whose-${target}`, "aria-pressed": `${target === active}`, onclick: () => act(() => { active = target; }) }, targets[target].name);
    fill("whose", queue.shape !== "label" && markable().length > 0 && [element("span", { class: "muted" }, "Evidence for:"), markable().map(whose)]);
    const allowed = ({ phrase }, number) => element("button", { id: `never-${number}`, "aria-label": `Allow ${phrase} again`, onclick: () => allow([phrase]) }, element("bdi", {}, shortened(phrase, 40)), " ×");
    fill("never", Decisions.state.never.length > 0 && [element("span", { class: "muted" }, "Never use:"), Decisions.state.never.map(allowed)]);
    for (const name of Object.keys(HINTS)) byId(`tool-${name}`).ariaPressed = name === tool;
    const faint = byId("text").querySelector(".faint") && tool !== "never";
    fill("hint", HINTS[tool], faint && ` Dotted words are evidence for another ${targets.length > 1 ? "question or " : ""}answer.`);
    const notes = item().notes.filter((note) => note !== item().whyUnmarked || !marks(active).length);
    fill("model", `The model${item().given ? ", which has learnt from this text," : ""} says: ${item().answer}. `,
      notes.map((note) => [element("span", { class: "tag" }, note), " "]));
    const decided = at() in Decisions.state.rows, { given } = item(), single = queue.shape !== "targets";
    fill("verdict", decided ? `Decided: ${summary(answer)}` : "Not decided yet.");
    byId("verdict").className = decided ? "good" : "muted";
    byId("clear").hidden = !decided;
    fill("accept", single ? `Accept: ${shortened(summary(answer), 32)}` : "Accept these answers");
    fill("keep", given && (single ? `Keep: ${shortened(summary((target) => given[target]), 32)}` : "Keep the old answers"));
    byId("keep").hidden = !given || numbers.every((target) => given[target] === answer(target));
    fill("next", decided ? "Next" : "Skip");
  }

  function show() {
    const { state } = Decisions, ended = !item(), moved = shownAt !== at(), focused = document.activeElement, count = Decisions.count();
    for (const id of ["work", "accept", "keep", "next"]) byId(id).hidden = ended;
    byId("end").hidden = !ended;
    if (moved && !ended) build();
    shownAt = at();
    if (!ended) showItem();
    fill("total", `You have decided ${count} of ${counted(items.length, "text")}. Save the corrections, and send back the file.`);
    fill("count", `${count} decided${state.saved ? "" : ", unsaved"}`);
    byId("undecided").hidden = count === items.length;
    byId("place").value = Math.min(at() + 1, items.length);
    byId("progress").value = count;
    byId("back").disabled = at() === 0;
    byId("undo").disabled = !state.undos.length;
    const again = focused.isConnected ? focused : byId(focused.id), usable = again && again !== document.body && !again.disabled && again.offsetParent;
    (usable ? again : byId(ended ? "end" : "text")).focus({ preventScroll: true });
    if (moved) scrollTo(0, Math.min(scrollY, byId("where").offsetTop));
  }

  // Actions

  function act(action) {
    say("");
    action();
    Decisions.keep();
    show();
  }

  const go = (place) => { Decisions.state.at = Math.max(0, Math.min(place, items.length)); };
  const between = (one, other) => [Math.min(one.start, other.start), Math.max(one.end, other.end)];

  /** Give a target its marks. Marks that are back as they were offered are no change. */
  function setMarks(row, target, spans) {
    const offered = Decisions.offered(at(), target);
    if (words.every((word) => Words.touches(spans, word) === Words.touches(offered, word))) delete row.marks[target];
    else row.marks[target] = spans;
  }

  /** Give a target its answer. The marks that came with the old one lapse, and those that the person added stay. */
  function setAnswer(row, target, value) {
    const old = Decisions.offered(at(), target);
    row.answers[target] = value;
    const offered = Decisions.offered(at(), target);
    if (!(target in row.marks) || offered === old) return;
    const added = old.reduce((spans, span) => Words.remove(spans, span, points), row.marks[target]);
    setMarks(row, target, added.reduce((spans, span) => Words.add(spans, span, points), offered));
  }

  /** A tag is switched. With several questions, choosing the same answer again leaves one blank if it was blank before. */
  const choose = ({ target, value }) => act(() => {
    const again = answer(target) === value, blank = again && queue.shape === "targets" && item().given?.[target] === null;
    const chosen = tags.includes(target) ? (again ? "no" : "yes") : blank ? null : value;
    Decisions.decide((row) => {
      setAnswer(row, target, chosen);
      if ((blank || tags.includes(target)) && chosen === item().suggested[target]) delete row.answers[target];  // switched twice
    });
    if (chosen !== "no" || !tags.includes(target) || !tags.includes(active)) active = target;
    say(`${at() in Decisions.state.rows ? "Decided" : "As suggested"}: ${shortened(summary(answer), 60)}`);
  });

  /** Decide a text and go on. The second click of a double click would decide the next one unseen. */
  const finish = (event, action) => event.detail > 1 || act(() => {
    Decisions.decide(action);
    say(`Text ${at() + 1}: ${shortened(summary(answer), 60)}`);
    go(at() + 1);
  });

  function mark(span, on) {
    if (!Decisions.takesEvidence(at(), active)) return act(() => say(`Choose ${tags.includes(active) ? "a tag" : "an answer"} first, and then mark its evidence.`));
    const changed = (on ? Words.add : Words.remove)(marks(active), span, points);
    act(() => {
      Decisions.decide((row) => setMarks(row, active, changed));
      say(`${on ? "Marked" : "Unmarked"}: ${shortened(quote(span), 40)}`);
    });
  }

  const allow = (phrases) => act(() => {
    Decisions.change((state) => { state.never = state.never.filter(({ phrase }) => !phrases.includes(phrase)); });
    say(`Allowed again: ${shortened(phrases.join(", "), 40)}`);
  });

  /** Use a tool on the words from one to another. The first decides whether they are switched on or off. */
  function use(name, from, to = from) {
    if (name === "never") {
      const found = Words.find(Decisions.state.never.map((each) => each.phrase), words).filter((span) => Words.touches([span], from));
      if (found.length) return allow(found.map((span) => span[2]));
      const phrase = quote(between(from, to)).replace(/\s+/g, " ");
      if (/^\p{P}$/u.test(phrase)) return act(() => say(`“${phrase}” is no word, and would be taken out of every text. Choose a word.`));
      return act(() => {
        Decisions.change((state) => state.never.push({ phrase, at: at() }));
        say(`Never use: ${shortened(phrase, 40)}`);
      });
    }
    const [low, high] = [from.sentence, to.sentence].sort((one, other) => one - other);
    const whole = name === "sentence" ? words.filter(({ sentence }) => low <= sentence && sentence <= high) : [from];
    const span = name === "sentence" ? between(whole[0], whole.at(-1)) : between(from, to);
    mark(span, !whole.every((word) => Words.touches(marks(active), word)));
  }

  function save() {
    document.activeElement.blur();  // a rating that was just typed counts
    if (!Decisions.count() && !Decisions.state.never.length) return act(() => say("There is nothing to save yet. Accept or change an answer first."));
    byId("person").value = Decisions.state.name;
    byId("saving").showModal();
  }

  byId("saving").addEventListener("submit", () => act(() => {
    const { state } = Decisions, now = new Date(), local = new Date(now - now.getTimezoneOffset() * 60_000).toISOString();
    Object.assign(state, { name: byId("person").value.trim(), saved: true });
    const words = ["corrections", state.name, local.slice(0, 19).replaceAll(":", "").replace("T", " "), queue.key.slice(0, 6)];
    const name = Decisions.download(words, ".jsonl", Decisions.corrections(now.toISOString()));
    say(`Downloaded ${name}, with ${counted(Decisions.count(), "decided text")}.`);
  }));
  byId("saving").addEventListener("close", show);

  const actions = {
    accept: (event) => groups.every(({ input }) => !input || input.reportValidity()) && finish(event, (row) => { row.accepted = true; }),
    keep: (event) => finish(event, (row) => {
      for (const target of numbers) setAnswer(row, target, item().given[target]);
      row.accepted = false;
    }),
    cancel: () => byId("saving").close(),
    clear: () => act(() => Decisions.change((state) => delete state.rows[at()])),
    next: () => act(() => go(at() + 1)),
    back: () => act(() => go(at() - 1)),
    undo: () => Decisions.state.undos.length && act(() => { Decisions.undo(); say("Undone."); }),
    undecided: () => act(() => go(items.findIndex((_, place) => !(place in Decisions.state.rows)))),
    save,
    "save-last": save,
    ...Object.fromEntries(Object.keys(HINTS).map((name) => [`tool-${name}`, () => act(() => { tool = name; })])),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
  byId("place").addEventListener("change", ({ target }) => act(() => target.value && go(Math.min(Math.round(target.value), items.length) - 1)));

  // The mouse and the finger. A finger that moves is scrolling, and the browser then cancels its pointer.

  const wordUnder = ({ clientX, clientY }) => {
    const { piece } = document.elementFromPoint(clientX, clientY) ?? {};
    return piece?.word ? piece : undefined;
  };
  byId("text").addEventListener("pointerdown", (event) => {
    const word = event.button === 0 && event.isPrimary && wordUnder(event);
    drag = word ? { from: word, to: word } : undefined;
  });
  addEventListener("pointermove", (event) => {
    const word = drag && event.pointerType === "mouse" && wordUnder(event);
    if (!word || word === drag.to) return;
    drag.to = word;
    showText();
  });
  addEventListener("pointercancel", () => { drag = undefined; });
  addEventListener("pointerup", () => {
    if (!drag) return;
    const { from, to } = drag;
    drag = undefined;
    use(tool, from, to);
  });
  // After a click, Enter must accept the answer and not press that button again.
  addEventListener("click", ({ detail, target }) => detail && item() && target.closest("button") && byId("text").focus({ preventScroll: true }));

  // The keys

  function wordOnLine(step) {
    const from = words[cursor].node.getBoundingClientRect(), line = [];
    for (let place = cursor + step; words[place]; place += step) {
      const box = words[place].node.getBoundingClientRect();
      if (Math.abs(box.top - from.top) < from.height / 2) continue;
      if (line.length && Math.abs(box.top - line[0].top) > from.height / 2) break;
      line.push({ place, top: box.top, distance: Math.abs(box.left - from.left) });
    }
    return line.sort((one, other) => one.distance - other.distance)[0]?.place ?? cursor;
  }

  function move({ key, shiftKey }) {
    const from = words[cursor], forward = getComputedStyle(byId("text")).direction === "rtl" ? "ArrowLeft" : "ArrowRight";
    const step = [forward, "ArrowDown"].includes(key) ? 1 : -1;
    cursor = !from ? 0 : /Up|Down/.test(key) ? wordOnLine(step) : Math.max(0, Math.min(cursor + step, words.length - 1));
    byId("text").focus({ preventScroll: true });
    words[cursor].node.scrollIntoView({ block: "nearest" });
    if (shiftKey) return mark(between(from ?? words[cursor], words[cursor]), true);
    showText();
    say(`${shortened(words[cursor].text, 40)}${Words.touches(marks(active), words[cursor]) ? " (marked)" : ""}`);
  }

  const atCursor = (name) => () => (words[cursor] ? use(name, words[cursor]) : say("Move to a word with the arrow keys first."));
  const ANYWHERE = { p: actions.back, u: actions.undo };
  const ON_A_TEXT = {
    enter: actions.accept, a: actions.accept, k: (event) => item().given && actions.keep(event), n: actions.next,
    " ": atCursor("word"), s: atCursor("sentence"), x: atCursor("never"),
    arrowleft: move, arrowright: move, arrowup: move, arrowdown: move,
    t: () => act(() => { active = stops()[(stops().indexOf(active) + 1) % stops().length]; }),
    "/": () => { activeGroup().input?.focus(); activeGroup().input?.select(); },
  };
  addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase(), typing = event.target.matches("input");
    let action;
    if (byId("saving").open) return;
    if (event.ctrlKey || event.metaKey) action = key === "s" ? save : key === "z" && !typing && !event.shiftKey && actions.undo;
    else if (!typing && !event.altKey && !(["enter", " "].includes(key) && event.target.matches("button, summary"))) {
      const option = item() && activeGroup().options.find((each) => each.key === key);
      action = option ? () => choose(option) : ANYWHERE[key] ?? (item() && ON_A_TEXT[key]);
    }
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || action === move) action(event);
  });

  addEventListener("beforeunload", (event) => Decisions.kept || Decisions.state.saved || event.preventDefault());
  act(() => Decisions.count() && say("Your earlier work on these texts is back."));
})();
