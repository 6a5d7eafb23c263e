"""From a source's name or path to its dataset."""

from pathlib import Path

from riskcurve.data.dataset import Dataset, Source, make_dataset
from riskcurve.data.idx import read_idx_folder
from riskcurve.data.inputs import Inputs
from riskcurve.data.mnist1d import mnist1d
from riskcurve.data.npz import read_npz
from riskcurve.data.settings import DataSettings
from riskcurve.data.synthetic import PROBLEMS, synthetic
from riskcurve.errors import InputError

IN_MEMORY = "<arrays>"  # stands in a study for arrays that were passed in Python
NAMED = ("mnist", "mnist1d", *PROBLEMS)


class Datasets:
    """The datasets of one study, each read once."""

    def __init__(self, arrays: Source | None = None, inputs: Inputs | None = None) -> None:
        """The `arrays` have already been through `inputs`, which is kept for later rows."""
        self._arrays, self.inputs = arrays, inputs or Inputs()
        self.loaded: dict[object, Dataset] = {}

    def __getitem__(self, settings: DataSettings) -> Dataset:
        if settings.origin not in self.loaded:
            source = self._read(settings.source, settings.noise)
            if settings.test_source is not None:
                source = _with_test(source, self._read(settings.test_source, settings.noise))
            self.loaded[settings.origin] = make_dataset(source, settings.task)
        return self.loaded[settings.origin]

    def _read(self, source: str, noise: float | None) -> Source:
        if source.lower() in PROBLEMS:
            return synthetic(source.lower(), noise)
        if noise is not None:
            raise InputError(f"data.noise is only for the sources {' and '.join(PROBLEMS)}")
        if source.lower() == "mnist":
            return read_idx_folder(Path(__file__).parent / "mnist")
        if source.lower() == "mnist1d":
            return mnist1d()
        if source == IN_MEMORY:
            if self._arrays is None:
                raise InputError(
                    "this study ran on arrays passed in Python, which are not stored; "
                    "call rc.sweep again with the same `out`, which reuses its results"
                )
            return self._arrays
        path = Path(source)
        try:
            if not path.exists():
                raise InputError(
                    f"data file {path} does not exist (the named sources are: {', '.join(NAMED)})"
                )
            if path.is_dir():
                return read_idx_folder(path)
            if path.suffix.lower() == ".npz":
                return read_npz(path)
        except OSError as error:
            raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from None
        raise InputError(f"cannot read {path}: a source is an .npz file or a folder of IDX files")


def is_path(source: str) -> bool:
    return source != IN_MEMORY and source.lower() not in NAMED


def _with_test(source: Source, other: Source) -> Source:
    X, y = other.parts.get("test", other.parts["train"])
    if other.divisor != source.divisor:
        X = X / other.divisor * source.divisor
    return source._replace(parts={**source.parts, "test": (X, y)})
