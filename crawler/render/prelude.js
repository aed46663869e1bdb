// Runs in every frame before the page's own scripts.
(() => {
  // Virtual time moves timers but draws no frames, so frame and idle callbacks become timers.
  const { setTimeout, clearTimeout } = window;
  const now = performance.now.bind(performance);
  window.requestAnimationFrame = (callback) => setTimeout(() => callback(now()), 16);
  window.requestIdleCallback = (callback) =>
    setTimeout(() => callback({ didTimeout: false, timeRemaining: () => 50 }), 1);
  window.cancelAnimationFrame = window.cancelIdleCallback = (id) => clearTimeout(id);

  window.open = () => null;
  window.print = () => {};
  performance.setResourceTimingBufferSize(5000);
})();
