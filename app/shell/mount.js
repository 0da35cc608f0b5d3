// Joins stage.js to Streamlit: the theme and clicks come and go here, and the step goes to the address.

const stages = new WeakMap();

function loadPlotly(source) {
  window.learnscopePlotly ??= new Promise((resolve, reject) => {
    document.head.append(Object.assign(document.createElement("script"), { src: source, onload: resolve, onerror: reject }));
  });
  return window.learnscopePlotly;
}

function isDark(target) {
  const [red, green, blue] = getComputedStyle(target).color.match(/[\d.]+/g).map(Number);
  return red + green + blue > 384; // light text
}

function rememberStep(step) {
  const address = new URL(window.location);
  if (step === null) address.searchParams.delete("step");
  else address.searchParams.set("step", step);
  window.history.replaceState(window.history.state, "", address);
}

export default function ({ data, parentElement, setTriggerValue }) {
  if (!stages.has(parentElement)) {
    const onPick = (name, value) => setTriggerValue("picked", { name, value });
    stages.set(parentElement, new Stage(parentElement, { onPick, onRest: rememberStep }));
  }
  const stage = stages.get(parentElement);
  Promise.all([loadPlotly(data.plotly), document.fonts.ready]).then(() => {
    if (!stage.root.isConnected) return;
    if (stage.freshStarts !== data.freshStarts) stage.forgetStep();
    stage.freshStarts = data.freshStarts;
    stage.show(data.payload, isDark(stage.root) ? data.dark : {});
    rememberStep(stage.player.chosen ?? data.linkedStep);
  });
  return () => {
    stages.delete(parentElement);
    stage.remove();
  };
}
