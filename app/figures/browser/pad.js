// A drawing pad at the model's own resolution, for a pointer or the keyboard.

const BRUSHES = { Pen: { radius: 0.05, ink: 255 }, Brush: { radius: 0.12, ink: 255 }, Eraser: { radius: 0.1, ink: 0 } };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const decoded = (text) => Uint8ClampedArray.from(atob(text), (letter) => letter.charCodeAt(0));

class Pad {
  constructor(after, onSketch) {
    this.onSketch = onSketch;
    this.root = element("div", "ls-pad", after.parentElement);
    after.after(this.root);
    const sheet = element("div", "ls-paper", this.root);
    this.canvas = Object.assign(element("canvas", "", sheet), { tabIndex: 0 });
    this.cursor = element("div", "ls-cursor", sheet);
    this.canvas.setAttribute("role", "application");
    this.canvas.setAttribute("aria-label", "Drawing pad. The arrow keys move, and draw while Shift is held.");
    const tools = element("div", "ls-tools", this.root);
    const button = (name, onclick) => Object.assign(element("button", "", tools, name), { onclick });
    this.brushes = Object.keys(BRUSHES).map((name) => button(name, () => this.choose(name)));
    button("Clear", () => this.replace(this.pixels.map(() => 0)));
    button("Restore", () => this.replace(decoded(this.pad.start)));
    this.choose("Pen");
    this.moveTo([0.5, 0.5]);
    this.canvas.onpointerdown = (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      this.painting = true;
      this.moveTo(this.pointer(event));
      this.strokeTo(this.at);
    };
    this.canvas.onpointermove = (event) => this.painting && this.strokeTo(this.pointer(event));
    this.canvas.onpointerup = this.canvas.onpointercancel = this.canvas.onkeyup = () => this.painting && this.send();
    this.canvas.onkeydown = (event) => this.press(event);
  }

  choose(name) {
    this.brush = BRUSHES[name];
    this.brushes.forEach((button) => button.setAttribute("aria-pressed", button.textContent === name));
  }

  // The server's answer to an earlier stroke must not wipe out a later one.
  set(pad) {
    if (pad.pixels === this.awaited || pad.mark !== this.pad?.mark) this.awaited = null;
    this.pad = pad;
    if (this.painting || this.awaited) return;
    [this.canvas.height, this.canvas.width] = pad.shape;
    this.pixels = decoded(pad.pixels);
    this.paint();
  }

  pointer({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    return [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
  }

  press(event) {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const to = this.at.map((share, axis) => Math.max(0, Math.min(1, share + ARROWS[event.key][axis] / 14)));
    this.painting ||= event.shiftKey;
    if (event.shiftKey) this.strokeTo(to);
    else this.moveTo(to);
  }

  moveTo(at) {
    this.at = at;
    Object.assign(this.cursor.style, { left: `${100 * at[0]}%`, top: `${100 * at[1]}%` });
  }

  strokeTo(to) {
    const [height, width, channels = 1] = this.pad.shape;
    const [x0, y0] = [this.at[0] * width, this.at[1] * height];
    const [dx, dy] = [to[0] * width - x0, to[1] * height - y0];
    this.pixels.forEach((old, index) => {
      const pixel = Math.floor(index / channels);
      const [x, y] = [(pixel % width) + 0.5 - x0, Math.floor(pixel / width) + 0.5 - y0];
      const along = Math.max(0, Math.min(1, (x * dx + y * dy) / (dx * dx + dy * dy || 1)));
      const distance = Math.hypot(x - along * dx, y - along * dy);
      const cover = 255 * Math.max(0, Math.min(1, this.brush.radius * width + 0.5 - distance));
      this.pixels[index] = this.brush.ink ? Math.max(old, cover) : Math.min(old, 255 - cover);
    });
    this.moveTo(to);
    this.paint();
  }

  paint() {
    const [height, width, channels = 1] = this.pad.shape;
    const image = new ImageData(width, height);
    image.data.forEach((_, index) => {
      const colour = index % 4;
      image.data[index] = colour === 3 ? 255 : this.pixels[(index >> 2) * channels + (colour % channels)];
    });
    this.canvas.getContext("2d").putImageData(image, 0, 0);
  }

  replace(pixels) {
    this.pixels = pixels;
    this.paint();
    this.send();
  }

  send() {
    this.painting = false;
    const pixels = btoa(Array.from(this.pixels, (value) => String.fromCharCode(value)).join(""));
    if (pixels === (this.awaited ?? this.pad.pixels)) return;
    this.awaited = pixels;
    this.onSketch(`${this.pad.mark}:${pixels}`);
  }

  remove() {
    this.root.remove();
  }
}
