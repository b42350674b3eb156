"""One system in a process of its own: python -m benchmarks.trial train|first_folds|tag SYSTEM[:LOADER] FOLDER INPUT"""

import json
import sys
import time
from importlib import import_module
from pathlib import Path

action, system, folder, source = sys.argv[1:]
name, _, loader = system.partition(":")
peer = import_module(f"benchmarks.peers.{name}")
if action != "tag":
    from clintag.training.recipe import Recipe

    documents = Recipe("crf", ("cantemist",), data=source).read("fit")
    if action == "first_folds":
        from clintag.corpus.text.languages import get_language
        from clintag.features.handcrafted.pos import add_pos

        documents = add_pos(documents, get_language("es"))
    started = time.process_time()
    getattr(peer, action)(documents, Path(folder))
    Path(folder, "seconds.json").write_text(json.dumps(time.process_time() - started))
else:
    texts = json.loads(Path(source).read_text("utf-8"))
    tag = getattr(peer, loader or "load")(Path(folder))
    # Some systems finish loading on their first text, and start-up is measured apart.
    tag(["Carcinoma de mama."])
    # Spark works in other processes.
    clock = time.monotonic if loader == "load_spark" else time.process_time
    started = clock()
    found = tag(texts)
    print(json.dumps({"seconds": clock() - started, "spans": found}))
