(() => {
  const form = Page.byId("study");
  const person = Page.byId("person");
  const study = form.dataset.study;
  const total = form.querySelectorAll("fieldset").length;
  const work = Work(study, () => ({ study, judge: "", answers: {} }), show);

  function show() {
    const { judge, answers } = work.state;
    if (person.value.trim() !== judge) person.value = judge;
    for (const radio of form.querySelectorAll("[type=radio]")) radio.checked = answers[radio.name] === radio.value;
    Page.byId("progress").textContent = `${Object.keys(answers).length} of ${total} answered`;
  }

  form.addEventListener("input", ({ target }) => {
    if (target === person) work.state.judge = person.value.trim();
    else work.state.answers[target.name] = target.value;
    work.keep();
    show();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
    if (event.ctrlKey || event.altKey || event.metaKey) return;
    const radio = event.target.closest("fieldset")?.querySelectorAll("input")[Number(event.key) - 1];
    radio?.focus();
    radio?.click();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    work.download(["answers", work.state.judge], ".json", JSON.stringify(work.state, null, 1));
  });
  show();
})();
