import Link from "@docusaurus/Link";
import Layout from "@theme/Layout";
import catalogue from "@site/catalogue.json";

export default function Home() {
  return (
    <Layout title="Home">
      <main className="container">
        <h1>Lamp handbook</h1>
        {catalogue.sections.map((section) => (
          <section key={section.slug}>
            <h2>{section.name}</h2>
            <ul>
              {section.items.slice(0, 3).map((slug) => (
                <li key={slug}><Link to={`/docs/${section.slug}/${slug}`}>{catalogue.items[slug].name}</Link></li>
              ))}
            </ul>
          </section>
        ))}
      </main>
    </Layout>
  );
}
