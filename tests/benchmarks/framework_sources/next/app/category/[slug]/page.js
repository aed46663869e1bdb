import catalogue from "../../../catalogue.json";
import Grid from "../../grid";

export const dynamicParams = false;
export const generateStaticParams = () => catalogue.sections.map(({ slug }) => ({ slug }));

export default async function Category({ params }) {
  const { slug } = await params;
  const section = catalogue.sections.find((section) => section.slug === slug);
  return (
    <>
      <h1>{section.name}</h1>
      <Grid slugs={section.items} />
    </>
  );
}
