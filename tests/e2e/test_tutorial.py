"""Follows docs/tutorial.md as a reader would."""

import os
import re
import shutil

from harness import BANDSAW, ROOT, Profile, run, total

FRAMES, WIDTH, HEIGHT = 40, 250, 400
VIDEO = FRAMES * WIDTH * HEIGHT


def test_the_tutorial(tmp_path):
    shutil.copy(ROOT / "examples" / "motion.c", tmp_path)
    environment = {**os.environ, "PATH": f"{BANDSAW.parent}:{os.environ['PATH']}"}
    page = (ROOT / "docs" / "tutorial.md").read_text()
    output = ""
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```$", page, re.M | re.S):
        if language == "sh":
            output += run("sh", "-ec", text, cwd=tmp_path, env=environment).stdout
        elif language == "diff":
            run("patch", "motion.c", input=text, cwd=tmp_path)
        else:
            # Totals depend on the C library; what is said of the example's own lines does not.
            for line in text.splitlines():
                assert "motion.c" not in line or " ".join(line.split()) in " ".join(output.split())

    first, second = re.findall(r"^\d+ pixels moved$", output, re.M)
    assert first == second
    old, new = Profile(tmp_path / "bandsaw.data.old"), Profile(tmp_path / "bandsaw.data")
    assert total(old.rows("copies"), "recopied_bytes", function="enqueue") == VIDEO
    assert total(old.rows("copies"), "bytes_copied", file="motion.c", via="memcpy") == 2 * VIDEO
    assert total(new.rows("copies"), "bytes_copied", file="motion.c", via="memcpy") == VIDEO
    cleared = old.rows("dead", "--focus", "smooth")
    dead = sum(row["dead_bytes"] - row["overlap_bytes"] - row["local_bytes"]
               for row in cleared if row["via"] == "memset" and row["fate"] == "overwritten")
    assert 0 <= dead - FRAMES * HEIGHT * (WIDTH - 2) < 1000, "the lazy resolver adds a little"
