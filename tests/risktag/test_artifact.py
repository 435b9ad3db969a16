import json
import shutil
from io import BytesIO

import numpy as np
import pytest

from risktag import InputError, Model, ModelError
from risktag.artifact import folder


@pytest.fixture
def copy(model_path, tmp_path):
    return shutil.copytree(model_path, tmp_path / "model")


def reseal(path, name, change):
    """Changes an array and mends the hashes, as a faulty tool that writes models would."""
    manifest, files = folder.read(path)
    buffer = BytesIO()
    np.save(buffer, change(np.load(path / name)))
    files[name] = buffer.getvalue()
    folder.write(path, folder.seal(manifest, files), files)


def test_any_file_that_is_cut_short_changed_or_missing_is_refused(copy):
    for path in sorted(copy.iterdir()):
        whole = path.read_bytes()
        for damaged in (whole[: len(whole) // 2], b"", whole[:-9] + b"#" + whole[-8:], None):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            with pytest.raises(ModelError, match=r"is damaged|is not a model"):
                Model.load(copy)
        path.write_bytes(whole)
    assert Model.load(copy).id


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [("format_version", 3, "newer format .*Upgrade"), ("calibrated", True, "does not match the model's id")],
)
def test_changed_manifest_is_refused(copy, field, value, message):
    manifest = copy / "manifest.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), field: value}))
    with pytest.raises(ModelError, match=message):
        Model.load(copy)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("alphabet.npy", lambda a: a[:128]),
        ("slots.npy", lambda a: a[:-1]),
        ("slots.npy", lambda a: a[:0]),
        ("slots.npy", lambda a: a | np.array([1, 0], np.uint64)),  # Full, so that a search would never end.
        ("slots.npy", lambda a: a << np.uint64(20)),
        ("form_terms.npy", lambda a: a + 1),
        ("form_terms.npy", lambda a: a[:10]),
        ("projection.npy", lambda a: a[:, 1:]),
        ("projection.npy", lambda a: a[1:]),
        ("projection.npy", lambda a: a.astype(np.float32)),
        ("projection.npy", np.asfortranarray),
        ("categories.npy", lambda a: np.ones((3, a.shape[1]), np.float32)),
        ("bias.npy", lambda a: a * np.nan),
        ("bias.npy", lambda a: a.astype(object)),
        ("idf.npy", lambda a: a * 1e30),
        ("scales.npy", lambda a: a[None]),
    ],
)
def test_malformed_array_is_refused_before_compiled_code_sees_it(copy, name, change):
    reseal(copy, name, change)
    with pytest.raises(ModelError, match="is damaged"):
        Model.load(copy)


def test_missing_folder_is_named(tmp_path):
    with pytest.raises(ModelError, match="nowhere is not a model"):
        Model.load(tmp_path / "nowhere")


def test_saving_replaces_an_older_model_and_leaves_nothing_else(copy, other_model_path):
    other = Model.load(other_model_path)
    other.save(copy)
    assert Model.load(copy).id == other.id
    assert list(copy.parent.iterdir()) == [copy]


def test_saving_never_destroys_other_files(model, copy, tmp_path):
    (copy / "notes.txt").write_text("mine")
    for place, message in (
        (tmp_path, "is not a model"),
        (copy, "holds notes.txt"),
        (copy / "notes.txt", "not a model"),
    ):
        with pytest.raises(InputError, match=message):
            model.save(place)
    assert (copy / "notes.txt").read_text() == "mine"


def test_loaded_model_outlives_its_files(copy, sample_texts):
    model = Model.load(copy)
    before = model.classify(sample_texts)
    for path in copy.iterdir():
        path.write_bytes(b"")
    assert model.classify(sample_texts) == before
    assert model.dictionaries


def test_saving_to_a_link_moves_it_and_keeps_the_earlier_model_and_its_modes(model, copy, other_model_path):
    copy.chmod(0o700)
    for file in copy.iterdir():
        file.chmod(0o600)
    (link := copy.with_name("current")).symlink_to(copy.name)
    (other := Model.load(other_model_path)).save(link)
    assert link.is_symlink()
    assert (Model.load(link).id, Model.load(copy).id) == (other.id, model.id)
    other.save(copy)
    for place in (link, copy):
        assert (place.stat().st_mode & 0o777, {file.stat().st_mode & 0o777 for file in place.iterdir()}) == (
            0o700,
            {0o600},
        )
