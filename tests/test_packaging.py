"""The wheel, the source archive and Docker's build context hold the whole product."""

import subprocess
import sys
import tarfile
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).parents[1]
PACKAGES = ["risktag", "model_builder", "stream_app", "risktag_ui"]


def build(kind, project, folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", kind, "-d", folder], cwd=project, check=True)
    [archive] = folder.iterdir()
    return archive


def test_wheel_built_from_the_source_archive_holds_every_file_of_the_packages(tmp_path):
    with tarfile.open(build("sdist", ROOT, tmp_path / "sdist")) as archive:
        archive.extractall(tmp_path / "unpacked", filter="data")
    [project] = (tmp_path / "unpacked").iterdir()
    with ZipFile(build("wheel", project, tmp_path / "wheel")) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}

    files = [path.relative_to(ROOT) for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file()]
    assert shipped == {path.as_posix() for path in files if "__pycache__" not in path.parts}


def test_docker_context_holds_every_package():
    assert {f"!{package}" for package in PACKAGES} <= set((ROOT / ".dockerignore").read_text().splitlines())
