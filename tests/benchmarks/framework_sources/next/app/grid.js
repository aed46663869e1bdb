import Link from "next/link";
import catalogue from "../catalogue.json";

export default function Grid({ slugs }) {
  return (
    <ul className="grid">
      {slugs.map((slug) => (
        <li key={slug}>
          <Link href={`/product/${slug}`}>{catalogue.items[slug].name}</Link>
          <p>€{catalogue.items[slug].price}</p>
        </li>
      ))}
    </ul>
  );
}
