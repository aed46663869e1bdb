"use client";
import Link from "next/link";
import { useEffect, useState } from "react";

// These links exist only after hydration, so a crawler must run the page to find them.
export default function AlsoBought({ items }) {
  const [shown, show] = useState([]);
  useEffect(() => show(items), [items]);
  return (
    <aside>
      <h2>Others also bought</h2>
      <ul>{shown.map(({ slug, name }) => <li key={slug}><Link href={`/product/${slug}`}>{name}</Link></li>)}</ul>
    </aside>
  );
}
