// The filters and the page's number are in the address, after the #, so that a view can be linked to.
const PER_PAGE = 24;
const attempts = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters");

function element(tag, text, className) {
  return Object.assign(document.createElement(tag), { textContent: text }, className && { className });
}

function card(attempt) {
  const article = element("article", "", attempt.result);
  article.append(
    element("h3", `${attempt.number}. ${attempt.task}: ${attempt.result}`),
    element("p", attempt.reason),
  );
  const notes = [`from ${attempt.demo}`, `${attempt.seconds} s`, attempt.judge && `judged by: ${attempt.judge}`, attempt.original];
  if (attempt.referee !== null && attempt.referee !== (attempt.result === "success")) {
    notes.push(`the referee saw a ${attempt.referee ? "success" : "failure"}`);
  }
  article.append(element("p", notes.filter(Boolean).join(" · "), "aside"));
  const picture = document.getElementById(`picture${attempt.number}`);
  article.append(
    picture
      ? Object.assign(new Image(), { src: `data:image/jpeg;base64,${picture.textContent}`, alt: "Before and after" })
      : element("p", "No pictures: its bag is gone, or was cut off.", "aside"),
  );
  return article;
}

function matches(attempt, query) {
  const words = (query.get("words") ?? "").trim().toLowerCase();
  const isAsked = /^\d+$/.test(words)
    ? attempt.number === Number(words)
    : [attempt.task, attempt.demo, attempt.reason, attempt.judge].join(" ").toLowerCase().includes(words);
  return isAsked && ["task", "demo", "result", "cause"].every((key) => !query.get(key) || query.get(key) === attempt[key]);
}

function show() {
  const query = new URLSearchParams(location.hash.slice(1));
  for (const field of form.elements) field.value = query.get(field.name) ?? "";
  const found = attempts.filter((attempt) => matches(attempt, query));
  const pages = Math.max(1, Math.ceil(found.length / PER_PAGE));
  const page = Math.min(pages, Math.max(1, parseInt(query.get("page")) || 1));
  document.getElementById("attempts").replaceChildren(...found.slice((page - 1) * PER_PAGE, page * PER_PAGE).map(card));
  const narrowed = [query.get("demo"), query.get("cause")].filter(Boolean).map((text) => ` · ${text}`).join("");
  document.getElementById("position").textContent = `Page ${page} of ${pages}: ${found.length} attempts${narrowed}`;
  for (const [id, target] of [["previous", page - 1], ["next", page + 1]]) {
    const link = document.getElementById(id);
    query.set("page", target);
    if (target >= 1 && target <= pages) link.href = `#${query}`;
    else link.removeAttribute("href");
  }
  if (location.hash) document.getElementById("heading").scrollIntoView();
}

form.oninput = () => {
  const query = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of new FormData(form)) query.set(name, value);
  query.delete("page");
  location.hash = `${query}`;
};
form.onsubmit = (event) => event.preventDefault();
onhashchange = show;
show();
