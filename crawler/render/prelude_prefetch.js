// Stops most prefetching before it becomes a request. needless.py refuses the rest, at the cost of a round trip each.
(() => {
  const { setAttribute } = Element.prototype;
  const rel = Object.getOwnPropertyDescriptor(HTMLLinkElement.prototype, "rel");
  const unknownIfPrefetch = (value) => (value === "prefetch" ? "not-prefetched" : value);
  HTMLLinkElement.prototype.setAttribute = function (name, value) {
    return setAttribute.call(this, name, name === "rel" ? unknownIfPrefetch(value) : value);
  };
  Object.defineProperty(HTMLLinkElement.prototype, "rel", {
    ...rel,
    set(value) {
      rel.set.call(this, unknownIfPrefetch(value));
    },
  });

  // Docusaurus searches all of the site's routes for each link that it prefetches.
  Object.defineProperty(window, "docusaurus", {
    configurable: true,
    set(router) {
      const value = router?.prefetch ? { ...router, prefetch: () => false } : router;
      Object.defineProperty(window, "docusaurus", { value, configurable: true, writable: true, enumerable: true });
    },
  });

  // Some routers mark nothing. They watch for a link to come into view, and then ask for the data of its page.
  const ROUTE_DATA = /^(?:\/page-data)?(.*?)(?:\/(?:_payload|page-data|__data|q-data)\.json|\.data)$/;
  const withoutSlash = (path) => path.replace(/\/$/, "");
  const watchedPaths = new Set();
  const { observe } = IntersectionObserver.prototype;
  IntersectionObserver.prototype.observe = function (target) {
    if (target instanceof HTMLAnchorElement) watchedPaths.add(withoutSlash(target.pathname));
    return observe.call(this, target);
  };

  function isPrefetch(input, options) {
    const headers = options?.headers ?? input?.headers;
    if (headers && new Headers(headers).has("next-router-prefetch")) return true;
    const path = watchedPaths.size ? new URL(input?.url ?? input, document.baseURI).pathname.match(ROUTE_DATA)?.[1] : null;
    return watchedPaths.has(path) && path !== withoutSlash(location.pathname);
  }

  window.fetch = new Proxy(fetch, {
    apply(send, self, values) {
      try {
        if (isPrefetch(...values)) return Promise.reject(new DOMException("Not prefetched", "AbortError"));
      } catch {
        // The real fetch reports a malformed request in its own way.
      }
      return Reflect.apply(send, self, values);
    },
  });
})();
