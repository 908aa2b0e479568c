import re

import yaml

from plugins.module_utils._rules.faults import FAULTS, shown_as
from plugins.plugin_utils._settings import OPTIONS
from tests.lab.processes import CHECKOUT
from tools.doc_tables import rendered_pages

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *(CHECKOUT / "docs").glob("*.md")]


def test_the_tables_are_those_of_the_catalog_and_the_argument_spec():
    pages = rendered_pages()
    assert len(pages) == 2
    for path, text in pages.items():
        assert path.read_text() == text, "Run `make docs`"


def test_the_faults_are_listed_in_the_order_of_their_rank():
    section = (CHECKOUT / "docs/health.md").read_text().partition("## What is no fault")[0]
    assert re.findall(r"^\| `([a-z-]+)` \|", section, re.MULTILINE) == list(map(shown_as, FAULTS))


def test_the_docs_name_only_variables_and_files_that_exist():
    for page in PAGES:
        text = page.read_text()
        assert set(re.findall(r"\bainic_[a-z_]+", text)) <= {
            *OPTIONS,
            "ainic_facts",
            "ainic_summary",
            "ainic_result",
            *(["ainic_nfd_timer"] if page.name == "CHANGELOG.md" else []),
        }, page
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text):
            target = page.parent / (name or page.name)
            assert target.exists(), (page, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            assert not anchor or anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings], (
                page,
                anchor,
            )


def test_the_modules_and_the_role_have_the_same_defaults():
    source = (CHECKOUT / "plugins/doc_fragments/discovery.py").read_text()
    for name, option in yaml.safe_load(source.split('"""')[1])["options"].items():
        assert OPTIONS[f"ainic_{name}"].get("default") == option.get("default")
