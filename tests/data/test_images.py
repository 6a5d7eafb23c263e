"""Named image sets, fetched from a server on this machine."""

import functools
import hashlib
import io
import tarfile
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from riskcurve import InputError
from riskcurve.data import images
from riskcurve.data.settings import DataSettings
from riskcurve.data.sources import Datasets

RECORDS = np.random.default_rng(0).integers(0, 10, (6, 20, 3073), dtype=np.uint8)
BATCHES = [*(f"data_batch_{number}.bin" for number in range(1, 6)), "test_batch.bin"]


def load(source):
    return Datasets()[DataSettings(source=str(source))]


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves both sets in small, and returns its folder and the paths that were asked for."""
    root, asked = tmp_path / "served", []
    root.mkdir()
    with tarfile.open(root / images.CIFAR_ARCHIVE, "w:gz") as archive:
        for name, records in zip(BATCHES, RECORDS, strict=True):
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = records.size
            archive.addfile(member, io.BytesIO(records.tobytes()))
    for name in images.DOWNLOADS["fashion-mnist"].checksums:
        array = RECORDS[0, :, :4].reshape(20, 2, 2) if "images" in name else RECORDS[0, :, 0]
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (root / name).write_bytes(header + array.tobytes())

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=root)) as serving:
        threading.Thread(target=serving.serve_forever, args=(0.01,)).start()
        for name, download in list(images.DOWNLOADS.items()):
            sums = {
                file: "md5:" + hashlib.md5((root / file).read_bytes()).hexdigest()
                for file in download.checksums
            }
            address = f"http://127.0.0.1:{serving.server_port}/"
            monkeypatch.setitem(images.DOWNLOADS, name, images.Download(address, sums))
        monkeypatch.setenv("RISKCURVE_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield root, asked
        serving.shutdown()


@pytest.mark.parametrize(
    ("name", "shape", "files"), [("CIFAR10", (3, 32, 32), 1), ("fashion_mnist", (2, 2), 4)]
)
def test_a_set_is_fetched_once(server, name, shape, files):
    assert load(name).fingerprint == load(name).fingerprint
    assert (load(name).input_shape, load(name).divisor) == (shape, 255)
    assert len(server[1]) == files


def test_a_wrong_download_is_refused_and_not_kept(server, tmp_path):
    (server[0] / images.CIFAR_ARCHIVE).write_bytes(b"a login page")
    with pytest.raises(InputError, match="checksum"):
        load("cifar-10")
    assert not list((tmp_path / "cache" / "cifar-10").iterdir())
    (server[0] / images.CIFAR_ARCHIVE).unlink()
    with pytest.raises(InputError, match="download the files yourself"):
        load("cifar-10")


def test_a_damaged_copy_is_fetched_again(server, tmp_path):
    whole = load("cifar-10").fingerprint
    (tmp_path / "cache" / "cifar-10" / images.CIFAR_ARCHIVE).write_bytes(b"half")
    assert load("cifar-10").fingerprint == whole


def test_cifar_from_a_folder(tmp_path):
    for name, records in zip(BATCHES, RECORDS, strict=True):
        (tmp_path / name).write_bytes(records.tobytes())
    X, y = load(tmp_path).parts["train"]
    assert (np.column_stack([y, X]) == np.vstack(RECORDS[:5])).all()
    (tmp_path / BATCHES[2]).write_bytes(b"short")
    with pytest.raises(InputError, match="data_batch_3"):
        load(tmp_path)
