// Every page works without this script. It adds running sums, dropping of files, and parts that load or refresh by themselves.

const followEvery = 1500; // milliseconds

function all(selector, within = document) {
  return [...within.querySelectorAll(selector)];
}

// fetchPage gives null if the server cannot be reached, or the person has left the page.
async function fetchPage(address) {
  try {
    const response = await fetch(address);
    return new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    return null;
  }
}

// Amounts are whole minor units, as on the server, and never floats.
function formatAmount(minor, { currency, digits }) {
  const size = minor < 0n ? -minor : minor;
  const unit = 10n ** BigInt(digits);
  const fraction = unit > 1n ? `.${String(size % unit).padStart(Number(digits), "0")}` : "";
  return `${minor < 0n ? "−" : ""}${currency === "CNY" ? "¥" : `${currency} `}${(size / unit).toLocaleString("en")}${fraction}`;
}

function showSum(output, form) {
  const { sum: added, less } = output.dataset;
  const ticked = all("input[type=checkbox]:checked", form).filter((box) => box.name && (box.name === added || box.name === less));
  const sums = new Map();
  for (const { name, dataset } of ticked.filter((box) => box.dataset.currency)) {
    const before = sums.get(dataset.currency)?.minor ?? 0n;
    sums.set(dataset.currency, { unit: dataset, minor: before + BigInt(dataset.amount) * (name === less ? -1n : 1n) });
  }
  const amounts = [...sums.values()].map(({ minor, unit }) => formatAmount(minor, unit)).join(" + ");
  if (!less) {
    output.value = amounts ? `${ticked.length} · ${amounts}` : String(ticked.length);
    return;
  }
  output.value = amounts || "–";
  output.className = amounts ? `sign ${[...sums.values()].every(({ minor }) => minor === 0n) ? "good" : "bad"}` : "";
}

function watchTicks(form) {
  const boxes = all("tbody input[type=checkbox]", form);
  const every = form.querySelector("[data-tick-all]");
  let last;
  const update = () => {
    for (const output of all("output[data-sum]", form)) showSum(output, form);
    if (every) every.checked = boxes.length > 0 && boxes.every((box) => box.checked);
  };
  form.addEventListener("click", (event) => {
    const { target } = event;
    if (target === every) {
      for (const box of boxes) box.checked = every.checked;
    } else if (boxes.includes(target)) {
      // Shift ticks a run of rows, as in a spreadsheet.
      if (event.shiftKey && last?.name === target.name) {
        const ends = [boxes.indexOf(last), boxes.indexOf(target)];
        for (const box of boxes.slice(Math.min(...ends), Math.max(...ends))) box.checked = target.checked;
      }
      last = target;
    } else if (!target.closest("a") && getSelection().isCollapsed) {
      target.closest("tbody tr")?.querySelector("input[type=checkbox]")?.click();
    }
    update();
  });
  addEventListener("pageshow", update);
  update();
}

function watchDrop(input) {
  const zone = input.closest(".drop");
  const note = zone.querySelector("output");
  input.addEventListener("dragenter", () => zone.classList.add("over"));
  for (const ending of ["dragleave", "drop"]) input.addEventListener(ending, () => zone.classList.remove("over"));
  input.addEventListener("change", () => {
    const files = [...input.files];
    if (files.length > Number(input.dataset.mostFiles) || files.reduce((sum, file) => sum + file.size, 0) > Number(input.dataset.mostBytes)) {
      note.value = input.dataset.tooLarge;
      input.value = "";
    } else if (files.length > 0) {
      note.value = input.dataset.sending;
      input.form.requestSubmit();
    }
  });
}

// load sets another page's main part in place of the link to it. If that fails, the link stays.
async function load(place) {
  const page = await fetchPage(place.dataset.load);
  const part = page?.querySelector("#loaded, main [role=alert]");
  if (part) place.replaceChildren(part);
}

// follow shows a run's progress, and its results when it ends. It keeps the page if the person has begun to fill something in.
async function follow(part) {
  const page = await fetchPage(location.href);
  const fresh = page?.getElementById(part.id);
  if (!fresh) {
    setTimeout(follow, followEvery * 4, part);
  } else if (fresh.hasAttribute("data-follow")) {
    part.replaceWith(fresh);
    setTimeout(follow, followEvery, fresh);
  } else if (document.body.dataset.touched) {
    part.replaceWith(fresh);
  } else {
    location.replace(location.pathname + location.search);
  }
}

// A second click while a form is on its way does nothing. The server would refuse it too.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  const question = form.dataset.confirm ?? form.querySelector("[data-confirm]:checked")?.dataset.confirm;
  if (form.hasAttribute("aria-busy") || (question && !confirm(question))) {
    event.preventDefault();
  } else {
    form.setAttribute("aria-busy", "true");
  }
});
addEventListener("pageshow", () => {
  for (const form of all("form[aria-busy]")) form.removeAttribute("aria-busy");
});
document.addEventListener("input", () => {
  document.body.dataset.touched = "true";
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.closest("input, select")) {
    event.preventDefault();
    document.getElementById("find")?.focus();
  }
});

for (const form of all("[data-ticks]")) watchTicks(form);
for (const input of all(".drop input")) watchDrop(input);
for (const place of all("[data-load]")) void load(place);
for (const part of all("[data-follow]")) setTimeout(follow, followEvery, part);
