"""The `lam` commands.
They parse, call and print."""
