"""The sitecustomize of the Pythons that the tests start. The agent, the demo and the benchmarks go without it.

They last seconds, and would spend much of that on collecting garbage, and on doing what the last one did: Ansible
compiles a collection and packs its modules at every run, and a host compiles them at every task.
"""

import _imp
import atexit
import builtins
import gc
import marshal
import os
import sys

CACHE = os.path.join(os.path.dirname(__file__), f"compiled-{sys.implementation.cache_tag}")
# How zipimport and Ansible's loader ask for a module.
FOR_AN_IMPORT = {"flags": 0, "dont_inherit": True}
real_compile, real_mkdir = compile, os.mkdir


def compile_once(source, filename, mode, *more, **options):
    is_import = mode == "exec" and {"flags": 0, **options} == FOR_AN_IMPORT and isinstance(source, bytes)
    if not is_import:
        return real_compile(source, filename, mode, *more, **options)
    path = os.path.join(CACHE, _imp.source_hash(0, source).hex())
    if not os.path.exists(path):
        code = real_compile(source, filename, mode, **options)
        keep(code, path)
        return code
    with open(path, "rb") as file:
        code = marshal.loads(file.read())
    _imp._fix_co_filename(code, filename)
    return code


def keep(code, path):
    draft = f"{path}.{os.getpid()}"
    try:
        os.makedirs(CACHE, exist_ok=True)
        with open(draft, "wb") as file:
            marshal.dump(code, file)
        os.replace(draft, path)
    except OSError:
        pass  # Another user's folder, or a full disk.


def mkdir_with_packed_modules(path, *more, **options):
    """The runs that have the same collections share the part of their temporary folder that holds the modules."""
    real_mkdir(path, *more, **options)
    if os.path.basename(os.fsdecode(path)).startswith("ansible-local-"):
        collections = os.environb.get(b"ANSIBLE_COLLECTIONS_PATH", b"")
        shared = os.path.join(CACHE, f"modules-{_imp.source_hash(0, collections).hex()}")
        os.makedirs(shared, exist_ok=True)
        os.symlink(shared, os.path.join(os.fsdecode(path), "ansiballz_cache"))


builtins.compile, os.mkdir = compile_once, mkdir_with_packed_modules
gc.disable()
# Or Python would collect once more as it ends.
atexit.register(gc.freeze)
