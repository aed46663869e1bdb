import catalogue from "../../../catalogue.json";

const card = (slug) => ({ slug, name: catalogue.items[slug].name });

export default defineEventHandler((event) => {
  const item = catalogue.items[getRouterParam(event, "slug")];
  return { ...item, related: item.related.map(card), also: item.also.map(card) };
});
