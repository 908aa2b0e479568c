"""The audit as JUnit XML, which CI systems show as a list of tests."""

from __future__ import annotations

from xml.etree import ElementTree

from ...module_utils._text import printable
from .model import Finding, Report, by_host

SUITE = "nicfleet.ainic.audit_nics"
# The test case of the findings that are about no host.
CLUSTERS = "(clusters)"


def render_junit(report: Report) -> list[str]:
    findings = by_host(report["findings"])
    notes = by_host(report["notes"])
    names: list[str | None] = [host["name"] for host in report["hosts"]]
    if None in findings:
        names.insert(0, None)
    counts = {"tests": str(len(names)), "failures": str(len(findings)), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=SUITE)
    for name in names:
        case = ElementTree.SubElement(suite, "testcase", classname=SUITE, name=printable(name or CLUSTERS))
        if name in findings:
            kinds = ", ".join(dict.fromkeys(finding["kind"] for finding in findings[name]))
            ElementTree.SubElement(case, "failure", message=kinds).text = _as_lines(findings[name])
        if name in notes:
            ElementTree.SubElement(case, "system-out").text = _as_lines(notes[name])
    ElementTree.indent(root)
    return ['<?xml version="1.0" encoding="UTF-8"?>\n', ElementTree.tostring(root, "unicode"), "\n"]


def _as_lines(findings: list[Finding]) -> str:
    return "\n".join(printable(f"{finding['kind']}: {finding['detail']}") for finding in findings)
