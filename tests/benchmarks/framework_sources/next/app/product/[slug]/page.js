import Link from "next/link";
import catalogue from "../../../catalogue.json";
import Grid from "../../grid";
import AlsoBought from "./also-bought";

export const dynamicParams = false;
export const generateStaticParams = () => Object.keys(catalogue.items).map((slug) => ({ slug }));
export const generateMetadata = async ({ params }) => ({ title: catalogue.items[(await params).slug].name });

export default async function Product({ params }) {
  const item = catalogue.items[(await params).slug];
  return (
    <>
      <nav aria-label="Breadcrumb">
        <Link href="/">Home</Link>
        <Link href={`/category/${item.section}`}>All {item.section}</Link>
      </nav>
      <h1>{item.name}</h1>
      {item.text.map((text) => <p key={text}>{text}</p>)}
      <h2>Related</h2>
      <Grid slugs={item.related} />
      <AlsoBought items={item.also.map((slug) => ({ slug, name: catalogue.items[slug].name }))} />
    </>
  );
}
