"""A new Ansible can undo the warm-up with no error, and only a benchmark would show it."""

from tests.lab.controller import play
from tests.lab.hosts import Host, cards

SPY = """
import os, sys

def note(event, arguments):
    name = arguments[0].co_filename if event == "exec" else ""
    if os.getpid() != MAIN and "/ansible" in name and name.endswith(".py"):
        with open(os.environ["LOADED"], "a") as file:
            print(name, file=file)

MAIN = os.getpid()
if "ansible-playbook" in sys.orig_argv[1]:
    sys.addaudithook(note)
"""


def test_ansible_loads_no_code_once_for_each_host(fleet, controller):
    hosts = [Host(f"n{number}", cards(1)) for number in range(3)]
    fleet(*hosts)
    spy, loaded = controller.write("spy/sitecustomize.py", SPY), controller.write("loaded", "")
    task = {"nicfleet.ainic.read_host": None, "become": True}
    controller.run(playbook=play(tasks=[task]), env={"PYTHONPATH": spy.parent, "LOADED": loaded})
    names = loaded.read_text().split()
    assert {name for name in names if names.count(name) >= len(hosts)} == set()
