"""Making, reading and forging bundles."""

import base64
import hashlib
import json
import re
import zipfile
import zlib

PAGE = "sandbox/report/index.html"


def bundle(bench, *options, sandbox=None, plots=False, code=0):
    """What `bundle` prints. It writes `paper.zip`."""
    options = ("--sandbox-dir", sandbox or bench.sandbox, *options, *(() if plots else ("--no-plots",)))
    return bench.run("plannerbench", "bundle", "--output", "paper.zip", *options, code=code)


def verify(bench, *options, code=0):
    return bench.run("plannerbench", "verify", "paper.zip", *options, code=code)


def files_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_with_new_checksums(path, files):
    """As a forger would who has read the format."""
    index = json.loads(files["bundle.json"])
    index["files"] = {name: hashlib.sha256(data).hexdigest() for name, data in files.items() if name != "bundle.json"}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (files | {"bundle.json": json.dumps(index)}).items():
            archive.writestr(name, content)


def edit(files, name, change):
    values = json.loads(files[name])
    change(values)
    files[name] = json.dumps(values).encode()


def page_packs(files):
    """The text of the page's compressed data."""
    packs = re.findall(rb'id="data-pack-\d+">"(.*?)"', files[PAGE])
    return b"".join(zlib.decompress(base64.b64decode(pack)) for pack in packs).decode()
