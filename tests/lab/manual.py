"""Read the examples in the docs, and compare the output that they show with the real one."""

import re
import shlex

from .processes import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def blocks_in(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def blocks(language, *pages):
    texts = [page.read_text() for page in PAGES if not pages or page.stem in pages]
    return [block for text in texts for block in blocks_in(text, language)]


def timeless(line):
    """Also without the quotes and the comma that the default output puts around a line of the summary."""
    line = line.strip().removesuffix(",").strip('"')
    line = re.sub(r"\d{4}-\d\d-\d\d(T[\d:]{8}Z)?", "DATE", line)
    return " ".join(re.sub(r"(?<![\w-])\d+[smh]\w*\b", "AGE", line).split())


def unreal_lines(shown, outputs):
    real = {timeless(line) for output in outputs for line in output.splitlines()}
    return [line for line in shown if not line.startswith(("$", "...")) and timeless(line) not in real]


class Task:
    """One section of docs/operating.md. A test runs its commands in their order, with the story in between."""

    def __init__(self, heading, controller, cluster):
        self._controller, self._cluster = controller, cluster
        page = (CHECKOUT / "docs/operating.md").read_text()
        self.text = page.split(f"\n## {heading}\n")[1].partition("\n## ")[0]
        self._steps = "".join(blocks_in(self.text, "console")).split("$ ")[1:]

    def next(self, fails=False, **options):
        command, *shown = self._steps.pop(0).splitlines()
        program, *arguments = shlex.split(command)
        if program == "kubectl":
            output = self._cluster.kubectl(*arguments)
        else:
            _flag, _inventory, playbook, *rest = arguments
            output = self._controller.run(*rest, playbook=playbook, fails=fails, **options).output
        assert unreal_lines(shown, [output]) == [], output
        return output

    @property
    def is_done(self):
        return not self._steps
