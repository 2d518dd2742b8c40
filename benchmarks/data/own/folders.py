"""A user's photos, whose nested folders are the taxonomy."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.data.dataset import Examples, Source
from benchmarks.data.files import reading
from benchmarks.data.own.examples import examples
from benchmarks.data.own.sheet import composed
from benchmarks.data.own.splitting import some
from benchmarks.data.reader import Reader

# HEIC cannot be decoded. It is here so that such photos are named, and not passed over.
SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".gif", ".bmp"}
SUFFIXES |= {".tif", ".tiff", ".ppm", ".pgm", ".jp2", ".heic", ".heif"}
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "icon\r"}
_SPLITS = {"train", "training", "val", "valid", "validation", "test", "testing"}


@dataclass(frozen=True)
class OwnPhotos(Reader):
    folder: Path
    folds: int | None = None
    name = "photos"

    def read(self, source: Source, files: list[Path]) -> Examples:
        found = {
            composed(path.relative_to(self.folder).as_posix()): path
            for path in _visible_files(self.folder)
        }
        names = sorted(name for name, path in found.items() if path.suffix.lower() in SUFFIXES)
        paths = [tuple(name.split("/")[:-1]) for name in names]
        with reading(self.folder):
            _check_layout(names, paths)
            rows = examples(source, list(map(found.get, names)), paths, ids=names, folds=self.folds)
        others = Counter(found[name].suffix or "no suffix" for name in found.keys() - names)
        skipped = some([f"{count:,} × {suffix}" for suffix, count in sorted(others.items())])
        remark = f" Skipped, as no photos: {skipped}." if others else ""
        return replace(rows, note=f"{len(names):,} photos. {rows.note.strip()}".strip() + remark)


def _visible_files(folder: Path) -> Iterator[Path]:
    with reading(folder):
        for path in folder.iterdir():
            if not (path.name.startswith(".") or path.name.lower() in _CLUTTER):
                yield from _visible_files(path) if path.is_dir() else [path]


def _check_layout(names: list[str], paths: list[tuple[str, ...]]) -> None:
    if not names:
        raise ValueError("holds no photos")
    children = defaultdict(set)
    for path in set(paths):
        for depth, name in enumerate(path):
            children[path[:depth]].add(name)
    for name, path in zip(names, paths, strict=True):
        if not path or path in children:
            raise ValueError(
                f"the photo {name} has no class: put each in a folder that holds no others"
            )
    for below in children.values():
        if len(below) > 1 and all(name.lower() in _SPLITS for name in below):
            raise ValueError(
                f"the folders {', '.join(sorted(below))} are splits, not classes. Give one of them "
                "to --images, or keep the splits with a data set file (--dataset)"
            )
