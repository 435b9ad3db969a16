import os
import subprocess
import sys


def test_emptied_cache_is_made_again(tmp_path):
    script = tmp_path / "double.py"
    script.write_text("from risktag.compiling import compiled\n@compiled\ndef f(x): return 2 * x\nprint(f(21))")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": os.pathsep.join(sys.path)}

    def run():
        return subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True).stdout

    assert run() == "42\n"
    cached = list(tmp_path.glob("cache/**/*.nb?"))
    for file in cached:
        file.write_bytes(b"")
    assert run() == "42\n"
    assert cached and all(file.stat().st_size for file in cached)
