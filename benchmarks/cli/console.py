"""Where the commands print."""

from pathlib import Path

from rich.console import Console


def console(stderr: bool = False) -> Console:
    """Names and labels are the user's text, never markup."""
    printer = Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    if not printer.is_terminal:
        printer.width = 200
    return printer


def announce(written: Path, earlier: Path | None, errors: dict[str, str]) -> bool:
    """Say where a report is, and what failed. Returns whether nothing did."""
    if earlier:
        console().print(f"The report before it is now in {earlier}")
    console().print(f"Wrote {written}")
    for name, error in errors.items():
        console(stderr=True).print(f"error: {name} failed: {error}")
    return not errors
