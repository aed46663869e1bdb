import catalogue from "../catalogue.json";
import Grid from "./grid";

export default function Home() {
  return (
    <>
      <h1>New this week</h1>
      <Grid slugs={catalogue.sections.map(({ items }) => items[1])} />
    </>
  );
}
