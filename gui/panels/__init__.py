"""The parts that workspaces and dialogs are made of."""
