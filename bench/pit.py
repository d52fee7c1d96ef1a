"""Running PIT through Maven, and comparing its verdicts with ours."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from measuring import PeakMemory, Result, timed

POM = "http://maven.apache.org/POM/4.0.0"
#: PIT stops if a test fails in its own order, and only the POM can tell it to go on.
PLUGIN = f"""<plugin xmlns="{POM}"><groupId>org.pitest</groupId><artifactId>pitest-maven</artifactId>
<version>1.30.2</version><configuration><skipFailingTests>true</skipFailingTests></configuration>
<dependencies/></plugin>"""
FOR_JUNIT_5 = f"""<dependency xmlns="{POM}"><groupId>org.pitest</groupId>
<artifactId>pitest-junit5-plugin</artifactId><version>1.2.3</version></dependency>"""
#: The start of a mutator's name, and the kind of change that it makes.
KINDS = {
    "ConditionalsBoundary": "boundary",
    "NegateConditionals": "negation",
    "RemoveConditional": "false",
    "Math": "sign",
    "Increments": "step",
    "VoidMethodCall": "call",
    "BooleanTrueReturn": "return true",
    "BooleanFalseReturn": "return false",
    "NullReturn": "return",
    "EmptyObjectReturn": "return",
    "PrimitiveReturns": "return",
}
#: A file's name, a line, and a kind of change.
Change = tuple[str, int, str]


def mutations(project: Path) -> list[ElementTree.Element]:
    reports = project.rglob("pit-reports/mutations.xml")
    return [mutation for report in reports for mutation in ElementTree.parse(report).getroot()]


def add_plugin(pom: Path) -> None:
    ElementTree.register_namespace("", POM)
    plugin, tree = ElementTree.fromstring(PLUGIN), ElementTree.parse(pom)
    if "junit-jupiter" in pom.read_text(encoding="utf-8"):
        plugin[-1].append(ElementTree.fromstring(FOR_JUNIT_5))
    holder = tree.getroot()
    for name in (f"{{{POM}}}build", f"{{{POM}}}plugins"):
        found = holder.find(name)
        holder = ElementTree.SubElement(holder, name) if found is None else found
    holder.append(plugin)
    tree.write(pom, encoding="utf-8")


def run(project: Path, packages: str, workers: str, tests: str = "") -> Result:
    """Without ``tests``, PIT runs only those of the mutated packages."""
    add_plugin(project / "pom.xml")
    options = [f"-Dthreads={workers}", f"-DtargetClasses={packages}", f"-DtargetTests={tests or packages}"]
    # Mutandis skips these too.
    options += ["-DoutputFormats=XML", "-Drat.skip", "-Djacoco.skip", "-Danimal.sniffer.skip"]
    with PeakMemory() as peak:
        seconds, _ = timed(
            ["mvn", "--batch-mode", "test-compile", "pitest:mutationCoverage", *options], project
        )
    statuses = [mutation.get("status") for mutation in mutations(project)]
    tested = sum(status not in ("NO_COVERAGE", "NON_VIABLE") for status in statuses)
    return Result("PIT, default mutators", len(statuses), tested, seconds, peak.mebibytes)


def our_kind(mutant: dict[str, Any]) -> str:
    new = mutant["replacement"].strip()
    return {
        "relational": "negation" if new in ("==", "!=") else "boundary",
        "condition": "other" if re.search(r"&&|\|\|", mutant["original"]) else "false",
        "arithmetic": "sign",
        "bitwise": "sign",
        "unary-replacement": "step",
        "call-removal": "call",
        "return-value": f"return {new}" if new in ("true", "false") else "return",
    }.get(mutant["operator"], "other")


def compare(project: Path, mutandis: str) -> None:
    """Pairs changes that are alone of their kind on a line. The reference engine settles disputes."""
    saved = project / "mutandis-out" / "report.json"
    report = json.loads(saved.read_text(encoding="utf-8"))
    ours: dict[Change, list[dict[str, Any]]] = defaultdict(list)
    theirs: dict[Change, list[bool]] = defaultdict(list)
    for mutant in report["mutants"]:
        if mutant["verdict"] not in ("ignored", "unviable"):
            ours[Path(mutant["file"]).name, mutant["line"], our_kind(mutant)].append(mutant)
    for mutation in mutations(project):
        mutator = mutation.findtext("mutator", "").rpartition(".")[2]
        kind = next((kind for start, kind in KINDS.items() if mutator.startswith(start)), "")
        change = mutation.findtext("sourceFile", ""), int(mutation.findtext("lineNumber", "0")), kind
        theirs[change].append(mutation.get("detected") == "true")
    pairs = [
        (own[0], theirs[change][0]) for change, own in ours.items() if len(own) == len(theirs[change]) == 1
    ]
    report["mutants"] = [
        own for own, detected in pairs if (own["verdict"] in ("caught", "timeout")) != detected
    ]
    disputes = Counter(f"{own['operator']} {own['verdict']}" for own in report["mutants"])
    print(f"\n{len(pairs)} changes are in both runs. Ours that differ: {dict(disputes)}", flush=True)
    if disputes:
        saved.write_text(json.dumps(report), encoding="utf-8")
        print(timed([mutandis, "audit", "--sample", str(disputes.total())], project, allowed=(0, 1))[1])
