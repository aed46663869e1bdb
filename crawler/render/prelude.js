// Runs in every frame before the page's own scripts.
(() => {
  // Virtual time moves timers but draws no frames, so whatever waits for a frame is put on a timer.
  const { setTimeout, clearTimeout } = window;
  // The tab's clock has run ahead on earlier pages, and each page must start from 0.
  const tabTime = performance.now.bind(performance);
  const start = tabTime();
  const now = (performance.now = () => tabTime() - start);
  const FRAME_MS = 16;
  window.requestAnimationFrame = (callback) => setTimeout(() => callback(now()), FRAME_MS);
  window.requestIdleCallback = (callback) =>
    setTimeout(() => callback({ didTimeout: false, timeRemaining: () => 50 }), 1);
  window.cancelAnimationFrame = window.cancelIdleCallback = (id) => clearTimeout(id);

  // `measure` gives an element's state and its entry. The observer reports when the state changes.
  const onTimer = (Observer, measure) =>
    class extends Observer {
      #callback;
      #states = new Map();
      #timer = null;

      constructor(callback, options) {
        super(callback, options);
        this.#callback = callback;
      }
      observe(target) {
        if (!(target instanceof Element)) return super.observe(target);
        if (!this.#states.has(target)) this.#states.set(target, null);
        this.#timer ??= setTimeout(() => this.#look(), FRAME_MS);
      }
      unobserve(target) {
        this.#states.delete(target);
      }
      disconnect() {
        this.#states.clear();
      }
      #look() {
        const entries = [];
        for (const [target, before] of this.#states) {
          const [state, entry] = measure(target, target.getBoundingClientRect());
          if (state !== before) entries.push({ target, time: now(), ...entry });
          this.#states.set(target, state);
        }
        this.#timer = this.#states.size ? setTimeout(() => this.#look(), 250) : null;
        if (entries.length) this.#callback(entries, this);
      }
    };

  // Search engines render in a very tall window, so that they see what loads lazily. Endless scrolling ends here.
  const IN_VIEW_PX = 10000;
  window.IntersectionObserver = onTimer(IntersectionObserver, (target, box) => {
    const inView = target.getClientRects().length > 0 && box.top < IN_VIEW_PX;
    const rootBounds = new DOMRect(0, 0, innerWidth, IN_VIEW_PX);
    const intersectionRect = inView ? box : new DOMRect();
    return [inView, { isIntersecting: inView, intersectionRatio: +inView, boundingClientRect: box, intersectionRect, rootBounds }];
  });
  window.ResizeObserver = onTimer(ResizeObserver, (_, { width, height }) => {
    const size = [{ inlineSize: width, blockSize: height }];
    const contentRect = new DOMRect(0, 0, width, height);
    return [`${width} ${height}`, { contentRect, borderBoxSize: size, contentBoxSize: size, devicePixelContentBoxSize: size }];
  });

  // On leaving, a page would report the visit, or store something for the tab's next page to find.
  for (const type of ["beforeunload", "pagehide", "unload", "visibilitychange"]) {
    addEventListener(type, (event) => event.stopImmediatePropagation(), true);
  }
  // Going to a mailto: or an app would stop the parser halfway, and the page stays anyway.
  window.navigation?.addEventListener("navigate", (event) => {
    if (window === top && !event.destination.url.startsWith("http")) event.preventDefault();
  });
  window.open = () => null;
  window.print = () => {};
  performance.setResourceTimingBufferSize(5000);
})();
