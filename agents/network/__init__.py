"""The network, its file, and the agent on it."""

from kkota import migrations

__getattr__ = migrations.classes_of("agents.network.layers")  # in release 1, this was a module
