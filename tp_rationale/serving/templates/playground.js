const { byId, counted, element, marked } = Page;

/** Return the server's reply, or throw an error that a person can act on. */
async function ask(question) {
  // An address with a password in it cannot be fetched from, though the browser has kept the password.
  const address = new URL("explain", location.origin + location.pathname);
  const reply = await fetch(address, { method: "POST", body: JSON.stringify(question) }).catch(() => null);
  const found = await reply?.json().catch(() => null);
  if (!found) throw new Error("The server does not answer. Ask whoever started it to start it again.");
  if (!reply.ok) throw new Error(found.error);
  return found;
}

/** One answer, with its text. Each mark is a button that leaves its phrase out, or puts it back. */
function card({ title, target, text, marks, runner_up: runnerUp }, model) {
  const shown = element("p", { class: "text", dir: "auto" }, marked(text, marks));
  const outcome = element("div", { class: "outcome", role: "status" });
  const leftOut = new Set();
  let latest = 0;

  async function toggle(mark, span) {
    if (!leftOut.delete(span)) leftOut.add(span);
    mark.setAttribute("aria-pressed", leftOut.has(span));
    const turn = ++latest;
    const lines = leftOut.size ? await answerWithout().catch((error) => [error.message]) : [];
    if (turn === latest) outcome.replaceChildren(...lines.map((line) => element("div", {}, line)));
  }

  async function answerWithout() {
    const which = leftOut.size === 1 ? "this phrase" : `these ${leftOut.size} phrases`;
    const found = await ask({ text, model, target, without: [...leftOut].map(({ start, end }) => [start, end]) });
    if (!found.without) return [`Without ${which}, no words are left to answer from.`];
    return [[`Without ${which}, the rest gives `, element("b", {}, found.without)], `All the words give ${found.whole}`];
  }

  shown.querySelectorAll("mark").forEach((mark, place) => {
    const span = marks[place];
    Object.assign(mark, { tabIndex: 0, onclick: () => toggle(mark, span) });
    mark.setAttribute("role", "button");
    mark.setAttribute("aria-pressed", false);
    mark.setAttribute("aria-label", `Leave out: ${mark.textContent} ${span.caption}`);
    mark.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      mark.click();
    };
  });
  return element("section", { class: "card" },
    title ? element("h3", {}, title) : null, shown,
    runnerUp ? element("p", { class: "runner-up" }, sentence(runnerUp)) : null, outcome);
}

const sentence = (words) => words[0].toUpperCase() + words.slice(1);

function passages({ passages: listed, passage_count: count, model }) {
  if (!listed) return [];
  const part = listed.length < count ? ` The ${listed.length} surest are shown.` : "";
  return [
    element("h2", {}, counted(count, "passage")),
    element("p", { class: "muted" }, `A long text is read sentence by sentence. Those with evidence are its passages.${part}`),
    ...listed.map((each) => card(each, model)),
  ];
}

function show(found) {
  byId("answer").replaceChildren(
    element("h2", {}, `Answer: ${found.answers.join(", ")}`),
    ...found.notes.map((note) => element("p", { class: "panel" }, sentence(note))));
  byId("cards").replaceChildren(
    ...found.cards.map((each) => card(each, found.model)), ...passages(found),
    element("p", { class: "muted" }, `Model ${found.model}`));
  byId("legend").hidden = !byId("cards").querySelector("mark");
}

/** Dim an answer that is not of the text in the box. */
const dim = (stale) => ["answer", "cards"].forEach((id) => byId(id).classList.toggle("stale", stale));

let asked = 0;
byId("form").onsubmit = async (event) => {
  event.preventDefault();
  const [turn, text] = [++asked, byId("text").value];
  byId("progress").textContent = "Reading…";
  const found = text.trim() ? await ask({ text }).catch((error) => error) : new Error("Type or paste a text first.");
  if (turn !== asked) return;
  const failed = found instanceof Error;
  byId("progress").textContent = "";
  Object.assign(byId("fault"), { hidden: !failed, textContent: failed ? found.message : "" });
  if (!failed) show(found);
  dim(failed || text !== byId("text").value);
};
byId("text").oninput = () => dim(true);
byId("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
};
