"""Writes measured figures into a page, between `<!-- NAME -->` and `<!-- end -->`."""

from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
END = "<!-- end -->"


def fill(page: Path, sections: dict[str, str]) -> None:
    text = page.read_text(encoding="utf-8")
    for name, content in sections.items():
        marker = f"<!-- {name} -->"
        before, after = text.split(marker)
        text = f"{before}{marker}\n{content}\n{after[after.index(END) :]}"
    page.write_text(text, encoding="utf-8")


def page_of(name: str) -> Path:
    [page] = [p for p in DOCS.glob("*.md") if f"<!-- {name} -->" in p.read_text(encoding="utf-8")]
    return page


def table(head: list[str], rows: list[list]) -> str:
    head_line, *lines = (f"| {' | '.join(map(str, row))} |" for row in [head, *rows])
    return "\n".join([head_line, "|---" * len(head) + "|", *lines])
