"""Writes flowgraphs as GRC does, and compiles them."""

import shutil
import subprocess
import sys

import yaml


def block(name, kind, **parameters):
    parameters = {key: str(value) for key, value in parameters.items()}
    return {"name": name, "id": kind, "parameters": parameters, "states": {"state": "enabled"}}


def compile_graph(folder, blocks, connections, **settings):
    options = block(
        "graph", "options", id="graph", generate_options="no_gui", run_options="run", **settings
    )
    del options["name"], options["id"]
    graph = {"options": options, "blocks": blocks, "connections": connections}
    (folder / "graph.grc").write_text(yaml.dump({**graph, "metadata": {"file_format": 1}}))
    command = [sys.executable, shutil.which("grcc"), "-o", folder, folder / "graph.grc"]
    return subprocess.run(command, capture_output=True, text=True, check=False)
