import subprocess
import sys
from dataclasses import replace

import pytest

from cass_verify.lint import lint
from cass_verify.simulator import staged
from cass_verify.toolchain import ICARUS_12, Toolchain
from cass_verify.verdict import CannotJudge

FETCH = """import pathlib, sys
from cass_verify.toolchain import Toolchain
Toolchain(pathlib.Path(sys.argv[1])).iverilog()"""


def test_two_at_once_fetch_it_once_over_half_an_installation(tmp_path, settings, make_design):
    cache = tmp_path / "my cache"
    (cache / "tools" / str(ICARUS_12) / "bin").mkdir(parents=True)
    (cache / "tools" / str(ICARUS_12) / "bin" / "iverilog").write_text("cut short")
    # The packages themselves need not be downloaded again.
    (cache / "tools" / "downloads").symlink_to(settings.toolchain.bin(ICARUS_12).parents[1] / "downloads")
    both = [
        subprocess.Popen([sys.executable, "-c", FETCH, cache], stderr=subprocess.PIPE, text=True)
        for _ in "ab"
    ]
    said = "".join(process.communicate()[1] for process in both)
    assert [process.returncode for process in both] == [0, 0], said
    assert said.count("Fetching iverilog-12") == 1

    design = make_design('module m; initial $display("hello"); endmodule')
    with staged(design.sources, replace(settings, toolchain=Toolchain(cache))) as simulation:
        assert simulation.compile("m").ok
        assert simulation.run().output == "hello\n"


def test_a_simulator_that_does_not_run_is_not_the_designs_fault(tmp_path, settings, make_design):
    for name in ("iverilog", "vvp"):
        (tmp_path / name).write_text("#!/no/such/interpreter\n")
        (tmp_path / name).chmod(0o755)
    broken = replace(settings, toolchain=Toolchain(tmp_path, own_icarus=tmp_path))
    with pytest.raises(CannotJudge, match="Icarus does not run"):
        lint(make_design("module m; endmodule", trusted=False), broken)
