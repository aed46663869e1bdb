import catalogue from "../../../catalogue.json";

export default defineEventHandler((event) => {
  const { name, items } = catalogue.sections.find(({ slug }) => slug === getRouterParam(event, "slug"));
  return { name, items: items.map((slug) => ({ slug, name: catalogue.items[slug].name })) };
});
