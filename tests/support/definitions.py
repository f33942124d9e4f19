"""Short ways to write a command."""


def step(kind, name=None, **keys):
    """A trailing underscore lets a key be a Python keyword."""
    return {"kind": kind, **({"name": name} if name else {}), **{key.rstrip("_"): each for key, each in keys.items()}}


def given(name, type="text", **keys):
    return {"name": name, "type": type, **keys}


def command(*steps, name="Try", visibility="chatroom", **definition):
    return {"name": name, "visibility": visibility, "definition": {"version": 2, "steps": [*steps], **definition}}
