#!/usr/bin/env python3
"""Times Mutandis, mutmut and Poodle on projects from PyPI."""

import argparse
import json
import shutil
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean

from measuring import Result, executable, mutandis, table, timed

PACKAGES = ["pytest==9.2.0", "pytest-cov==7.1.0", "mutmut==3.10.0", "poodle==1.3.4"]
#: What the projects' own tests need.
PACKAGES += ["Jinja2==3.1.6", "railroad-diagrams==3.0.1"]
TOOLS = ["Mutandis", "mutmut", "Poodle"]
POODLE_SAMPLE = 40


@dataclass
class Project:
    name: str
    version: str
    sources: str
    #: What mutmut needs besides the source folder.
    mutmut: str = ""
    #: The one package to mutate, for a project whose suite is slow.
    package: str = ""


PROJECTS = [
    Project(
        "inflection", "0.6.1", "inflection", 'pytest_add_cli_args_test_selection = ["test_inflection.py"]'
    ),
    Project("cachetools", "8.0.5", "src"),
    Project("isodate", "0.7.2", "src"),
    Project(
        "parse",
        "1.22.4",
        "parse",
        'also_copy = ["README.rst"]\npytest_add_cli_args = ["--no-cov"]',
    ),
    Project("sqlparse", "0.6.1", "sqlparse"),
    Project(
        "toolz",
        "1.2.0",
        "toolz",
        # Those tests fail on mutmut's instrumented sources.
        'do_not_mutate = ["*/tests/*"]\nalso_copy = ["tlz"]\n'
        'pytest_add_cli_args = ["-k", "not (curried_operator or curried_namespace or has_version)"]',
    ),
    Project(
        "networkx",
        "3.6.1",
        "networkx",
        # mutmut collects the tests twice in one process, which those files do not bear.
        'do_not_mutate = ["*/tests/*"]\n'
        'pytest_add_cli_args = ["--ignore-glob=*/test_link_prediction.py", '
        '"--ignore-glob=*/test_function.py"]',
        "networkx/algorithms/components",
    ),
    Project(
        "pyparsing",
        "3.3.4",
        "pyparsing",
        # That test fails on mutmut's instrumented sources.
        'also_copy = ["examples", "docs"]\npytest_add_cli_args = ["-k", "not test_each_grammar"]',
        "pyparsing/diagram",
    ),
    Project(
        "semver",
        "3.2.2",
        "src",
        # Those tests fail on mutmut's instrumented sources.
        'also_copy = ["docs", ".pytest.ini"]\n'
        'pytest_add_cli_args = ["--no-cov", "-k", "not test_main_file and not test_should_process_parsed"]',
    ),
]


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.folder: Path = options.folder.resolve()
        self.programs = self.folder / "environment" / "bin"
        self.python = str(self.programs / "python")
        if not self.programs.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            timed([sys.executable, "-m", "venv", "environment"], self.folder)
        timed([self.python, "-m", "pip", "install", *PACKAGES], self.folder)

    def unpacked(self, project: Project) -> Path:
        name = f"{project.name}-{project.version}"
        if not (self.folder / f"{name}.tar.gz").exists():
            download = [self.python, "-m", "pip", "download", "--no-deps", "--no-binary", project.name]
            timed([*download, f"{project.name}=={project.version}"], self.folder)
        shutil.rmtree(self.folder / name, ignore_errors=True)
        timed(["tar", "xf", f"{name}.tar.gz"], self.folder)
        return self.folder / name

    def mutandis(self, project: Project, copy: Path) -> Result:
        command = [executable(self.options.mutandis), "run", "--python", self.python]
        command += [project.package] * bool(project.package)
        return mutandis(f"{project.name}, Mutandis", [*command, "--workers", self.options.workers], copy)

    def mutmut(self, project: Project, copy: Path) -> Result:
        """It tries its quickest mutants first, so stopping it early flatters its rate."""
        with (copy / "pyproject.toml").open("a", encoding="utf-8") as settings:
            settings.write(f'\n[tool.mutmut]\nsource_paths = ["{project.sources}"]\n{project.mutmut}\n')
            settings.write(f'only_mutate = ["{project.package}/*"]\n' * bool(project.package))
        program, started, note = str(self.programs / "mutmut"), time.monotonic(), ""
        command = [program, "run", "--max-children", self.options.workers]
        with subprocess.Popen(command, cwd=copy, stdout=subprocess.DEVNULL) as run:
            try:
                run.wait(self.options.patience)
            except subprocess.TimeoutExpired:
                run.terminate()
                note = ", stopped early"
        seconds = time.monotonic() - started
        timed([program, "export-cicd-stats"], copy)
        counts = json.loads((copy / "mutants" / "mutmut-cicd-stats.json").read_text(encoding="utf-8"))
        tested = sum(counts[kind] for kind in ("killed", "survived", "timeout", "suspicious", "segfault"))
        if not tested:
            raise SystemExit(f"mutmut tested nothing in {copy}")
        return Result(f"{project.name}, mutmut{note}", counts["total"], tested, seconds)

    def poodle(self, project: Project, copy: Path) -> Result:
        """Its start-up is left out, and its uncovered mutants count as tested, both in its favour."""
        sources = ["src"] if project.sources == "src" else [".", "--only", f"{project.sources}/**/*.py"]
        (copy / "poodle.toml").write_text(
            f'[poodle.runner_opts]\ncommand_line = "{self.python} -m pytest -x --assert=plain --no-cov '
            "-o pythonpath='{PYTHONPATH} tests'\"\n",
            encoding="utf-8",
        )
        sampler = [self.python, "-P", str(Path(__file__).with_name("poodle_sample.py")), str(POODLE_SAMPLE)]
        _, output = timed([*sampler, *sources, "-w", self.options.workers], copy)
        mutants, seconds = output.split()[-2:]
        name = f"{project.name}, Poodle, scaled from {POODLE_SAMPLE}"
        return Result(name, int(mutants), int(mutants), float(seconds) * int(mutants) / POODLE_SAMPLE)

    def result(self, project: Project, tool: str) -> Result | None:
        kept = self.folder / f"{project.name}-{tool}.json"
        if tool.lower() in self.options.tools and project.name in self.options.projects:
            result = getattr(self, tool.lower())(project, self.unpacked(project))
            print(result.row(), file=sys.stderr)
            kept.write_text(json.dumps(asdict(result)), encoding="utf-8")
        return Result(**json.loads(kept.read_text(encoding="utf-8"))) if kept.exists() else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the downloads, and each tool's last result")
    parser.add_argument("--mutandis", default="mutandis", help="the executable")
    parser.add_argument("--workers", default="2")
    tools, projects = [tool.lower() for tool in TOOLS], [project.name for project in PROJECTS]
    parser.add_argument("--tools", nargs="*", choices=tools, default=tools)
    quick = [project.name for project in PROJECTS if not project.package]
    parser.add_argument("--projects", nargs="*", choices=projects, default=quick)
    parser.add_argument("--patience", type=float, metavar="SECONDS", help="stop mutmut after this long")
    bench = Bench(parser.parse_args())

    rows = [[bench.result(project, tool) for tool in TOOLS] for project in PROJECTS]
    print(table([result for row in rows for result in row if result]))
    for column, peer in enumerate(TOOLS[1:], 1):
        ratios = [ours.rate / theirs.rate for row in rows if (ours := row[0]) and (theirs := row[column])]
        if ratios:
            each = ", ".join(f"{ratio:.1f}" for ratio in ratios)
            print(f"\nAgainst {peer}: {geometric_mean(ratios):.1f} times, the geometric mean of {each}.")


if __name__ == "__main__":
    main()
