const { sections } = require("./catalogue.json");

const start = (section) => ({ label: section.name, to: `/docs/${section.slug}/${section.items[0]}` });

module.exports = {
  title: "Lamp handbook",
  url: "https://docs.example",
  baseUrl: "/",
  // A sitemap would name the host above, and the site is served on loopback.
  presets: [["classic", { blog: false, sitemap: false }]],
  themeConfig: {
    navbar: { title: "Lamp handbook", items: sections.slice(0, 4).map(start) },
    footer: {
      links: [
        { title: "Indoors", items: sections.slice(0, 5).map(start) },
        { title: "More", items: sections.slice(5).map(start) },
      ],
    },
  },
};
