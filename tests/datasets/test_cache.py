import ast
import os
import shutil
import sys
from pathlib import Path

import pytest

from pavinv.datasets import InputError, load_model
from pavinv.datasets.storage import fingerprints
from pavinv.datasets.storage.cache import cache_entry, compiled_folder, training_lock, trim_cache
from pavinv.datasets.storage.fingerprints import code_fingerprint
from pavinv.datasets.synthetic.sources import sampling_code
from pavinv.inversion.fitting.default_network import training_code

unix = pytest.mark.skipif(sys.platform == "win32", reason="needs owners and modes")
COMPILED = f"compiled/jit_solve-{'0' * 64}-cache"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PAVINV_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Add text to a file in a copy of the source."""
    for folder in ("fem", "datasets", "surrogate"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(fingerprints.SOURCE / folder, tmp_path / folder, ignore=ignore)
    monkeypatch.setattr(fingerprints, "SOURCE", tmp_path)

    def add(name, text):
        path = tmp_path / name
        path.write_text(path.read_text("utf-8") + text, "utf-8")
        code_fingerprint.cache_clear()

    yield add
    code_fingerprint.cache_clear()


def put(cache, name, age):
    path = cache / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(1000))
    os.utime(path, (1e9 - age, 1e9 - age))
    return path


def test_a_key_follows_behaviour_and_not_wording(edit, tmp_path):
    def key(text):
        (tmp_path / "one.py").write_text("")
        edit("one.py", text)
        return code_fingerprint("one.py")

    first = key("def f(x):\n if x: raise ValueError('a')\n return 2*x")
    reworded = 'def f(x):\n  "Twice."\n  if x:\n    raise ValueError("b")\n  return (2 * x)  # why'
    assert key(reworded) == first
    assert key(reworded.replace("2", "3")) != first


def test_only_code_with_a_part_in_a_result_changes_its_key(edit):
    model = load_model({"layers": [{"material": "subgrade"}]})
    sampling, training = sampling_code(model), training_code()
    for name in ("fem/slab/mesh.py", "datasets/model/survey.py", "surrogate/forecast/blend.py"):
        edit(name, "x = 1\n")
    assert (sampling_code(model), training_code()) == (sampling, training)
    edit("surrogate/optimisers/levenberg_marquardt.py", "x = 1\n")
    assert sampling_code(model) == sampling
    assert training_code() != training
    edit("fem/layered/static.py", "x = 1\n")
    assert sampling_code(model) != sampling


def test_finite_elements_have_a_part_in_the_samples_of_stress_dependent_models_alone(edit):
    models = [load_model({"layers": [{"material": "subgrade"} | law]}) for law in ({}, {"k2": 0})]
    for name, changes in {
        "fem/axisymmetric/law.py": [False, True],
        "datasets/solvers/axisymmetric/basins.py": [False, True],
        "fem/layered/dynamic.py": [True, True],
    }.items():
        before = list(map(sampling_code, models))
        edit(name, "x = 1\n")
        assert [sampling_code(m) != key for m, key in zip(models, before, strict=True)] == changes


def test_a_pattern_that_matches_nothing_is_an_error():
    with pytest.raises(RuntimeError, match="moved"):
        code_fingerprint("fem/*.py", "moved/*.py")


def test_the_source_is_parsed_once_and_not_on_every_run(cache, monkeypatch):
    first = code_fingerprint.__wrapped__("fem/*.py")
    with monkeypatch.context() as patch:
        patch.setattr(ast, "parse", None)
        assert code_fingerprint.__wrapped__("fem/*.py") == first
    next(cache.glob("code/*")).write_bytes(b"\xff")
    assert code_fingerprint.__wrapped__("fem/*.py") == first


def test_the_least_recently_used_entries_go_first(cache, monkeypatch):
    monkeypatch.setenv("PAVINV_CACHE_MB", "0.003")
    mine = put(cache, "networks/my-own.h5", age=9)
    used = put(cache, f"slabs/{'a' * 20}.h5", age=8)
    training = put(cache, f"databases/{'b' * 20}.h5", age=7)
    put(cache, f"databases/{'c' * 20}.h5.01234567.unfinished/0.npz", age=6)
    put(cache, COMPILED, age=5)
    newest = put(cache, f"networks/{'d' * 20}.h5", age=4)
    cache_entry("slabs", used.name)
    with training_lock("b" * 20):
        trim_cache()
    left = {path for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock"}
    assert left == {mine, used, training, newest}


def test_every_command_trims_the_cache(cache, pavinv, monkeypatch):
    entry = put(cache, f"slabs/{'a' * 20}.h5", age=1)
    monkeypatch.setenv("PAVINV_CACHE_MB", "0")
    assert pavinv("example")[0] == 0
    assert not entry.exists()


def test_a_limit_that_is_no_number_is_refused(cache, monkeypatch):
    monkeypatch.setenv("PAVINV_CACHE_MB", "lots")
    with pytest.raises(InputError, match="PAVINV_CACHE_MB"):
        trim_cache()


@unix
@pytest.mark.parametrize(("mode", "trusted"), [(0o755, True), (0o777, False)])
def test_compiled_code_that_others_could_have_written_is_dropped(cache, mode, trusted):
    entry = put(cache, COMPILED, age=1)
    cache.chmod(0o755)
    entry.parent.chmod(mode)
    assert compiled_folder() == entry.parent
    assert entry.parent.stat().st_mode & 0o777 == 0o700
    assert entry.exists() == trusted


@unix
@pytest.mark.parametrize("fault", ["shared", "another's"])
def test_no_compiled_code_is_loaded_from_a_folder_of_others(cache, pavinv, monkeypatch, fault):
    cache.mkdir(mode=0o700)
    if fault == "shared":
        cache.chmod(0o777)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: Path(cache).stat().st_uid + 1)
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR")
    code, output = pavinv("example")
    assert code == 0
    assert "not yours alone" in output
    assert "JAX_COMPILATION_CACHE_DIR" not in os.environ
