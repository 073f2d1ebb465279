"""Finding Icarus and Yosys, and fetching them from conda-forge on first use."""

import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from cass_verify.verdict import CannotJudge

__all__ = ["ICARUS_12", "ICARUS_13", "YOSYS", "Package", "Toolchain"]


@dataclass(frozen=True)
class Package:
    name: str
    version: str

    def __str__(self) -> str:
        return f"{self.name}-{self.version}"


ICARUS_12 = Package("iverilog", "12")
ICARUS_13 = Package("iverilog", "13")
YOSYS = Package("yosys", "0.69")

# Yosys only draws with Graphviz, and Verilator only builds models with a compiler. Each weighs a gigabyte.
_UNUSED = ("graphviz", "gcc", "gxx", "clang", "binutils", "make")


@dataclass(frozen=True)
class Toolchain:
    cache: Path
    own_icarus: Path | None = None
    """The user's `iverilog`, or the folder that holds it."""
    icarus: Package = ICARUS_12

    def iverilog(self) -> Path:
        if self.own_icarus is None:
            return self.bin(self.icarus) / "iverilog"
        named = self.own_icarus / "iverilog" if self.own_icarus.is_dir() else self.own_icarus
        found = shutil.which(named)
        if found is None or not Path(found).with_name("vvp").exists():
            raise CannotJudge(f"{named} is not an iverilog with a vvp beside it; correct or drop --icarus")
        return Path(found).absolute()

    def vvp(self) -> Path:
        return self.iverilog().with_name("vvp")

    def yosys(self) -> Path:
        return self.bin(YOSYS) / "yosys"

    def installed(self, package: Package) -> Path | None:
        """The folder of the package's programs, if it has been fetched."""
        prefix = self._prefix(package)
        return prefix / "bin" if (prefix / "complete").exists() else None

    def bin(self, package: Package) -> Path:
        """The folder of the package's programs, fetched if need be."""
        return self.installed(package) or self._fetch(package)

    def _prefix(self, package: Package) -> Path:
        return self.cache.absolute() / "tools" / str(package)

    def _fetch(self, package: Package) -> Path:
        from concurrent.futures import ThreadPoolExecutor

        from filelock import FileLock

        prefix = self._prefix(package)
        try:
            prefix.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(prefix.parent / "fetch.lock"):
                if not self.installed(package):
                    print(f"Fetching {package} from conda-forge (first use only)", file=sys.stderr)
                    # Conda packages have their prefix written into them, so they cannot be installed
                    # aside and renamed. A marker, written last, tells a whole one from half of one.
                    shutil.rmtree(prefix, ignore_errors=True)
                    # In a thread of its own, since the caller's may already run an event loop.
                    with ThreadPoolExecutor(1) as pool:
                        pool.submit(_install, package, prefix).result()
                    if package.name == "iverilog" and shlex.quote(str(prefix)) != str(prefix):
                        _wrap(prefix / "bin" / "iverilog")
                    (prefix / "complete").touch()
        except OSError as error:
            raise CannotJudge(
                f"cannot write to {prefix.parent}: {error.strerror}; set CASSRTL_CACHE to another folder"
            ) from None
        return prefix / "bin"


def _wrap(iverilog: Path) -> None:
    """iverilog hands its own folder to a shell unquoted. It gets a link in the scratch folder instead."""
    iverilog.rename(iverilog.with_suffix(".real"))
    iverilog.write_text('#!/bin/sh\nln -sfn "${0%/*}/../lib/ivl" .ivl && exec "$0.real" -B.ivl "$@"\n')
    iverilog.chmod(0o755)


def _install(package: Package, prefix: Path) -> None:
    import asyncio

    import rattler

    downloads = prefix.parent / "downloads"

    async def install() -> None:
        solved = await rattler.solve(
            ["conda-forge"],
            [f"{package.name} {package.version}.*"],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        records = {record.name.normalized: record for record in solved}
        needed = [package.name]
        for name in needed:
            depends = {line.split()[0] for line in records[name].depends}
            needed += sorted(d for d in depends & records.keys() - set(needed) if not d.startswith(_UNUSED))
        await rattler.install(
            [records[name] for name in needed], prefix, cache_dir=downloads, show_progress=True
        )

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no narrower base
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:160]
        raise CannotJudge(
            f"could not fetch {package} from conda-forge ({cause}); connect to the network once"
            + (", or name your own with --icarus" if package == ICARUS_12 else "")
        ) from None
