"""Checks what mdBook lets pass: broken links, empty includes, untested listings and unlisted errors."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

ROOT = Path(__file__).resolve().parent.parent
SOURCE = ROOT / "book/src"
BUILT = ROOT / "book/book"

INCLUDE = re.compile(r"\{\{#include ([^:}]+):([^}]+)\}\}")
FENCED = re.compile(r"^```([^\n]*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


class Html(HTMLParser):
    """The links of a page, and the anchors that it offers."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.links: list[str] = []
        self.anchors: set[str] = set()
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.links += [value for name, value in attrs if name in ("href", "src") and value]
        self.anchors |= {value for name, value in attrs if name == "id" and value}


def read(file: Path) -> str:
    return file.read_text(encoding="utf-8")


def prose(page: Path) -> str:
    return FENCED.sub("", read(page))


@cache
def anchors(page: Path) -> set[str]:
    if page.suffix != ".md":
        return Html(read(page)).anchors
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page: Path, root: Path) -> Iterator[str]:
    """The relative links of a page that lead nowhere, or out of `root`."""
    links = re.findall(r"\]\(([^)\s]+)\)", prose(page)) if page.suffix == ".md" else Html(read(page)).links
    for link in links:
        url = urlsplit(link)
        if url.scheme or url.netloc:
            continue
        target = (page.parent / unquote(url.path)).resolve() if url.path else page
        if not target.exists() or not target.is_relative_to(root):
            yield f"the link {link} leads to no file in {root.name}/"
        elif url.fragment and (target.is_dir() or unquote(url.fragment) not in anchors(target)):
            yield f"the link {link} names no anchor"


def broken_listings(page: Path) -> Iterator[str]:
    text = read(page)
    for file, part in INCLUDE.findall(text):
        if re.fullmatch(r"[\d:]+", part):
            # The first line of a message stays where it is.
            if part != "1":
                yield f"the lines {part} of {file} may drift; use an anchor"
        elif not re.search(rf"ANCHOR: {re.escape(part)}$", read(page.parent / file), re.MULTILINE):
            yield f"{file} has no anchor `{part}`"
    for language, code in FENCED.findall(text):
        if "ignore" in language and not all(line.startswith("{{#include ") for line in code.splitlines() if line):
            yield "no test compiles a listing marked `ignore`; remove the mark, or include it from a tested file"


def unlisted_errors(page: Path) -> Iterator[str]:
    text = read(page)
    for case in sorted((ROOT / "ui-tests/tests/cases").rglob("*.stderr")):
        if (name := case.relative_to(ROOT).as_posix()) not in text:
            yield f"{name} has no entry"


def problems() -> Iterator[tuple[Path, str]]:
    errors = SOURCE / "reference/errors.md"
    yield from ((errors, problem) for problem in unlisted_errors(errors))
    for page in sorted(SOURCE.rglob("*.md")):
        yield from ((page, problem) for problem in broken_listings(page))
    # The page for a missing address has links from the server's root, and that for printing repeats all the others.
    built = {BUILT / "index.html", *BUILT.rglob("*.html")} - {BUILT / "404.html", BUILT / "print.html"}
    for page in sorted(built):
        yield from ((page, problem) for problem in broken_links(page, BUILT))
    for page in (ROOT / "README.md", ROOT / "CONTRIBUTING.md"):
        yield from ((page, problem) for problem in broken_links(page, ROOT))


def main() -> None:
    if report := [f"{page.relative_to(ROOT)}: {problem}" for page, problem in problems()]:
        sys.exit("\n".join(report))


if __name__ == "__main__":
    main()
