"""The bar across the top of the window."""

from PySide6.QtWidgets import QFrame, QGridLayout

from gui.commands.actions import Actions
from gui.widgets.basic import action_button, having, holding, row, segments, tool_button


class TopBar(QFrame):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("bar")
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.workspaces = {name: tool_button(one) for name, one in actions.workspaces.items()}
        self.folds = {side: tool_button(one) for side, one in actions.panels.items()}
        for fold in self.folds.values():
            fold.setProperty("quiet", True)
        self.present = action_button(actions.present, "Present")
        self.export = action_button(actions.export, "Export…", primary=True)
        files = map(tool_button, (actions.open, actions.save, actions.undo, actions.redo))
        layout = QGridLayout(self)
        layout.setContentsMargins(6, 3, 6, 4)
        layout.addLayout(row(self.folds["left"], *files, None, spacing=4), 0, 0)
        switch = holding(row(segments(*self.workspaces.values())))
        layout.addWidget(having(switch, objectName="workspaces"), 0, 1)
        layout.addLayout(row(None, self.present, self.export, self.folds["right"]), 0, 2)
        for side in (0, 2):
            layout.setColumnStretch(side, 1)
