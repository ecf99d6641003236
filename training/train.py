"""Fits the model of main content, and writes extract/weights.inc. training/run calls it.

With --folds, it first scores the product by cross-validation: each site's pages by a model that saw none of them."""
import argparse
import collections
import concurrent.futures
import statistics
import tempfile
import zlib
from pathlib import Path

import network
from examples import Page, manual_pages, read_pages, run_product, words_of

WEIGHTS = Path(__file__).resolve().parents[1] / "extract/weights.inc"


def score(got: str, wanted: str) -> tuple[float, float, float]:
    """Precision, recall and F1 of the words."""
    ours, theirs = collections.Counter(words_of(got)), collections.Counter(words_of(wanted))
    shared = (ours & theirs).total()
    if not shared:
        return (0, 0, 0) if ours or theirs else (1, 1, 1)
    return shared / ours.total(), shared / theirs.total(), 2 * shared / (ours.total() + theirs.total())


def score_fold(pages: list[Page], manuals: list[Page], fold: int, folds: int) -> list[tuple[str, tuple[float, ...]]]:
    def is_held_out(page: Page) -> bool:
        return zlib.crc32(page.site.encode()) % folds == fold
    held_out = [page for page in pages if is_held_out(page)]
    with tempfile.NamedTemporaryFile() as weights:
        weights.write(network.fit([page for page in pages if not is_held_out(page)] + manuals).as_bytes())
        weights.flush()
        texts = run_product([page.html for page in held_out], weights.name)
    return [(page.kind, score(text.decode(), page.text)) for page, text in zip(held_out, texts)]


def print_scores(scores: list[tuple[str, tuple[float, ...]]]) -> None:
    for kind in ["all", *sorted({kind for kind, _ in scores})]:
        own = [figures for its_kind, figures in scores if kind in ("all", its_kind)]
        precision, recall, f1 = map(statistics.mean, zip(*own))
        print(f"{kind:14} {len(own):5} pages: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="WCXB as JSON Lines in xz, with url, kind, html and text")
    parser.add_argument("--folds", type=int, default=0)
    options = parser.parse_args()
    pages, manuals = read_pages(options.files), manual_pages()
    with concurrent.futures.ProcessPoolExecutor() as pool:
        folds = [pool.submit(score_fold, pages, manuals, fold, options.folds) for fold in range(options.folds)]
        whole = pool.submit(network.fit, pages + manuals)
        if folds:
            print_scores([row for fold in folds for row in fold.result()])
        WEIGHTS.write_text(whole.result().as_c())


if __name__ == "__main__":
    main()
