"""From a project to its fitted model, and from that to class maps."""
