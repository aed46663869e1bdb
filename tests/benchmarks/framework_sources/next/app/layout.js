import Link from "next/link";
import catalogue from "../catalogue.json";
import "./shop.css";

export const metadata = { title: "Lamp shop" };

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <header>
          <nav>
            <Link href="/">Lamp shop</Link>
            {catalogue.sections.map(({ slug, name }) => <Link key={slug} href={`/category/${slug}`}>{name}</Link>)}
          </nav>
        </header>
        <main>{children}</main>
        <footer>
          {catalogue.sections.map(({ slug, name, items }) => (
            <Link key={slug} href={`/product/${items[0]}`}>Best of {name}</Link>
          ))}
        </footer>
      </body>
    </html>
  );
}
