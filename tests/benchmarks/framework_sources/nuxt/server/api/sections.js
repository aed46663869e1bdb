import catalogue from "../../catalogue.json";

export default defineEventHandler(() =>
  catalogue.sections.map(({ slug, name, items }) => ({ slug, name, first: items[0], latest: items.at(-1) })),
);
