// Shows the app once the page has every widget. Voila's own way looks for it every 100 ms, and on a busy computer can
// give up for good just as it arrives.

Object.defineProperty(window, "jupyterapp", {
  // Voila sets this once it has started.
  async set(voila) {
    const manager = await voila.widgetManagerPromise.promise;
    if (!manager.restoredStatus) await new Promise((resolve) => manager.restored.connect(resolve));
    for (const output of document.querySelectorAll("script[type='application/vnd.jupyter.widget-view+json']")) {
      const model = await manager.get_model(JSON.parse(output.text).model_id);
      const { luminoWidget } = await manager.create_view(model);
      luminoWidget.constructor.attach(luminoWidget, output.parentElement);
    }
  },
});

// An anywidget whose script has not loaded within 2 s is still drawn, but never hears from the kernel again.
{
  const LEAST_PATIENCE_MS = 30_000;
  const timeout = AbortSignal.timeout.bind(AbortSignal);
  AbortSignal.timeout = (ms) => timeout(Math.max(ms, LEAST_PATIENCE_MS));
}
