// Draws a view's panels and plays their recordings. It needs Plotly, and knows nothing of Streamlit.

const FRAME_MS = 180;
const PLOT_CONFIG = { displayModeBar: false, showSendToCloud: false, doubleClick: false, showTips: false };

function element(tag, className, parent, text) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  if (text !== undefined) made.textContent = text;
  parent.append(made);
  return made;
}

// Only text nodes are made, so nothing that a viewer typed can become markup.
function writeCaption(target, caption) {
  target.replaceChildren();
  caption.split(/\*\*(.+?)\*\*/s).forEach((part, index) => element(index % 2 ? "strong" : "span", "", target, part));
}

function writeTable(target, columns) {
  const table = element("table", "", target);
  const head = element("tr", "", element("thead", "", table));
  columns.forEach(([name]) => element("th", "", head, name));
  const body = element("tbody", "", table);
  columns[0][1].forEach((_, index) => {
    const row = element("tr", "", body);
    columns.forEach(([, values]) => element("td", "", row, values[index] ?? ""));
  });
}

// Figures are designed for a 1280x720 window, and grow with a larger one.
function growth(stage) {
  return Math.max(1, Math.min(stage.clientWidth / 980, window.innerHeight / 720));
}

class PanelView {
  constructor(parent, onPick) {
    this.root = element("figure", "ls-panel", parent);
    this.title = element("h2", "ls-title", this.root);
    this.plot = element("div", "ls-plot", this.root);
    this.body = element("div", "ls-body", this.root);
    this.caption = element("figcaption", "ls-caption", this.root);
    this.plot.setAttribute("role", "img");
    this.onPick = onPick;
    this.resizing = new ResizeObserver(() => {
      if (this.plot.clientWidth && this.plot.clientWidth !== this.drawnWidth) this.draw(this.step);
    });
    this.resizing.observe(this.plot);
  }

  set(panel, template) {
    Object.assign(this, { panel, template });
    Plotly.purge(this.plot); // or the last figure's automatic margins would linger
    this.root.style.setProperty("--width", panel.width);
    this.root.classList.toggle("ls-clickable", Boolean(panel.click));
    this.title.textContent = panel.title;
    this.plot.hidden = !panel.figure;
    this.body.replaceChildren();
    if (panel.text) element("pre", "", this.body, panel.text);
    if (panel.table?.length) writeTable(this.body, panel.table);
    this.body.hidden = !this.body.firstChild;
  }

  draw(index) {
    const { figure, steps, title } = this.panel;
    const step = steps[index] ?? { data: [], layout: {} };
    const caption = step.caption || this.panel.caption;
    this.step = index;
    writeCaption(this.caption, caption);
    if (!figure) return;
    this.plot.setAttribute("aria-label", `${title}. ${this.caption.textContent}`);
    const height = Math.round(figure.layout.height * growth(this.root.parentElement));
    this.plot.style.height = `${height}px`;
    this.drawnWidth = this.plot.clientWidth;
    const layout = { ...figure.layout, ...step.layout, template: this.template, width: this.drawnWidth, height };
    // Plotly writes into what it is given, and a step may be shown again.
    Plotly.react(this.plot, structuredClone([...figure.data, ...step.data]), structuredClone(layout), PLOT_CONFIG);
    this.plot.removeAllListeners("plotly_click");
    this.plot.on("plotly_click", ({ points }) => {
      const value = points[0].customdata;
      if (this.panel.click && value !== undefined && value !== null) this.onPick(this.panel.click, value);
    });
  }

  remove() {
    this.resizing.disconnect();
    Plotly.purge(this.plot);
    this.root.remove();
  }
}

class Player {
  constructor(parent, onStep, onRest) {
    Object.assign(this, { onStep, onRest });
    this.root = element("div", "ls-player", parent);
    this.button("Previous step", "ls-back", () => this.rest(this.step - 1));
    this.playButton = this.button("Play", "ls-play", () => (this.timer ? this.rest(this.step) : this.play()));
    this.button("Next step", "ls-forward", () => this.rest(this.step + 1));
    this.slider = Object.assign(element("input", "", this.root), { type: "range", min: 0 });
    this.slider.setAttribute("aria-label", "Step");
    this.slider.oninput = () => {
      this.pause();
      this.show(this.slider.valueAsNumber);
    };
    this.slider.onchange = () => this.onRest(this.step);
    this.label = element("output", "", this.root);
  }

  button(name, className, action) {
    const button = Object.assign(element("button", className, this.root), { onclick: action });
    button.setAttribute("aria-label", name);
    return button;
  }

  // A step that the viewer chose is kept for as long as the recording has the same steps.
  load(labels, opening) {
    this.pause();
    if (labels.join() !== this.labels?.join()) this.chosen = null;
    this.labels = labels;
    this.root.hidden = labels.length < 2;
    this.slider.max = labels.length - 1;
    this.label.style.minWidth = `${Math.max(0, ...labels.map((label) => label.length)) * 0.48}em`;
    this.mark(this.chosen ?? opening);
  }

  mark(step) {
    this.step = this.slider.value = step;
    this.label.textContent = this.labels[step] ?? "";
    this.slider.setAttribute("aria-valuetext", this.label.textContent);
  }

  show(step) {
    this.mark(Math.max(0, Math.min(step, this.labels.length - 1)));
    this.chosen = this.step;
    this.onStep(this.step);
  }

  rest(step) {
    this.pause();
    this.show(step);
    this.onRest(this.step);
  }

  play() {
    const last = this.labels.length - 1;
    if (this.step === last) this.show(0);
    // A short recording plays more slowly, so that each step can be read.
    const wait = Math.min(1000, Math.max(FRAME_MS, 5000 / this.labels.length));
    this.timer = setInterval(() => (this.step + 1 < last ? this.show(this.step + 1) : this.rest(last)), wait);
    this.playButton.setAttribute("aria-label", "Pause");
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.playButton.setAttribute("aria-label", "Play");
  }
}

class Stage {
  constructor(parent, { onPick = () => {}, onRest = () => {} } = {}) {
    this.root = element("div", "ls-stage", parent);
    this.onPick = onPick;
    this.views = [];
    const onStep = (step) => this.views.forEach((view) => view.panel.steps.length && view.draw(step));
    this.player = new Player(this.root, onStep, onRest);
  }

  // `colours` maps each light colour to the one to draw instead.
  show(json, colours = {}) {
    const themed = json.replace(/"(#[0-9a-f]{6})"/g, (_, colour) => `"${colours[colour] ?? colour}"`);
    if (themed === this.shown) return;
    this.shown = themed;
    const { panels, labels, opening, template } = JSON.parse(themed);
    this.views.splice(panels.length).forEach((view) => view.remove());
    while (this.views.length < panels.length) this.views.push(new PanelView(this.root, this.onPick));
    this.views.forEach((view, index) => view.set(panels[index], template));
    this.player.load(labels, opening);
    this.views.forEach((view) => view.draw(this.player.step));
  }

  forgetStep() {
    this.shown = this.player.chosen = null;
  }

  remove() {
    this.player.pause();
    this.views.forEach((view) => view.remove());
    this.root.remove();
  }
}
