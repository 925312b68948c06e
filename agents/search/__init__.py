"""Search at move time: determinizations, their likelihood, and rollouts."""

from kkota import migrations

__getattr__ = migrations.classes_of("agents.search.agent")  # in release 1, this was a module
