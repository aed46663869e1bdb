"""OQL: text -> AST -> checked against a catalogue -> SQL and parameters. It knows no SEO and runs nothing."""
