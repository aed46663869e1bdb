"""The queries behind facets, drill-downs, shortcuts and charts."""
