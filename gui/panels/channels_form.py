"""Choosing a microscope's channels, and the color and contrast that each is shown with."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QSlider

from core.images.channels import Channel
from core.pipeline.analysis import Analysis
from core.pipeline.editing import with_channels
from gui.commands.context import Context
from gui.panels.form import Form
from gui.widgets.basic import button, having, label, row, swatch
from gui.widgets.prompts import pick_color

_STEPS = 1000
_MOST_ROWS = 6


def offers_channels(analysis: Analysis) -> bool:
    image = analysis.loaded.decoded
    return bool(image.channels) or len(image.channel_names) > 1


class ChannelsForm(Form):
    def __init__(self, context: Context) -> None:
        super().__init__(context.document)
        self._display = context.display
        self._names: tuple[str, ...] = ()
        self._limits = 0.0, 1.0
        self.names = having(QListWidget(), toolTip="Tick the channels to cluster by")
        self.names.itemChanged.connect(self._choose_channels)
        self.names.currentRowChanged.connect(self._show_channel)
        self.color = button(
            "Color…", "The color that it is shown in. No number changes.", self._pick
        )
        self.low, self.high = (
            having(QSlider(Qt.Orientation.Horizontal), maximum=_STEPS, toolTip=tip)
            for tip in ("The value shown as black", "The value shown in the full color")
        )
        self.low.valueChanged.connect(lambda step: self._set_contrast("low", step))
        self.high.valueChanged.connect(lambda step: self._set_contrast("high", step))
        self.contrast = label(role="faint", shrinks=True)
        self.rows.addRow(self.names)
        self.rows.addRow("Black", self.low)
        self.rows.addRow("Full", self.high)
        self.rows.addRow(last := row(self.contrast, self.color))
        last.setStretch(0, 1)
        self.document.resultChanged.connect(self._show_result)

    @property
    def _channel(self) -> Channel | None:
        """The current row's, if it is in use, with any edit that is still on its way."""
        result, index = self.document.result, self.names.currentRow()
        used = {one.name: one for one in result.analysis.channels} if result else {}
        edited = {one.name: one for one in self.document.project.channel_display}
        name = self._names[index] if 0 <= index < len(self._names) else ""
        return edited.get(name, used[name]) if name in used else None

    def _show_result(self) -> None:
        if not (result := self.document.result):
            return
        image = result.analysis.loaded.decoded
        used = {channel.name.casefold(): channel for channel in image.channels}
        offered = image.channel_names if len(image.channel_names) > 1 else image.used_channels
        names = tuple(used[n.casefold()].name if n.casefold() in used else n for n in offered)
        with QSignalBlocker(self.names):
            if names != self._names:
                self._names = names
                self.names.clear()
                self.names.addItems(names)
                self.names.setCurrentRow(0)
            for index, name in enumerate(names):
                item, channel = self.names.item(index), used.get(name.casefold())
                item.setCheckState(Qt.CheckState.Checked if channel else Qt.CheckState.Unchecked)
                item.setIcon(swatch(channel.color if channel else (128, 128, 128)))
        self.names.setFixedHeight(self.names.sizeHintForRow(0) * min(len(names), _MOST_ROWS) + 6)
        self._show_channel()

    def _show_channel(self) -> None:
        channel, result = self._channel, self.document.result
        for control in (self.color, self.low, self.high):
            control.setEnabled(channel is not None)
        self.contrast.setText(f"{channel.low:.4g} to {channel.high:.4g}" if channel else "")
        if not (channel and result) or self.low.isSliderDown() or self.high.isSliderDown():
            return
        values = result.cloud.features[result.cloud.sampled.image.used_channels.index(channel.name)]
        low, high = min(float(values.min()), channel.low), max(float(values.max()), channel.high)
        self._limits = low, high
        for slider, value in ((self.low, channel.low), (self.high, channel.high)):
            with QSignalBlocker(slider):
                slider.setValue(round((value - low) / (high - low) * _STEPS))

    def _choose_channels(self) -> None:
        items = map(self.names.item, range(len(self._names)))
        ticks = [item.checkState() == Qt.CheckState.Checked for item in items]
        chosen = [name for name, ticked in zip(self._names, ticks, strict=True) if ticked]
        if chosen and self.document.shows_its_image and (result := self.document.result):
            self.document.edit(with_channels(result.analysis, chosen, self.document.project))
        else:
            self._display.tell("At least one channel must stay.")
            self._show_result()

    def _pick(self) -> None:
        if (one := self._channel) and (rgb := pick_color(self, f"Color of {one.name}", one.color)):
            self._change(color=rgb)

    def _set_contrast(self, end: str, step: int) -> None:
        if channel := self._channel:
            unit = (self._limits[1] - self._limits[0]) / _STEPS
            value = self._limits[0] + step * unit
            clamped = (
                min(value, channel.high - unit) if end == "low" else max(value, channel.low + unit)
            )
            self._change(**{end: clamped})

    def _change(self, **changes: Any) -> None:
        channel, project = self._channel, self.document.project
        assert channel
        others = (one for one in project.channel_display if one.name != channel.name)
        display = *others, replace(channel, **changes)
        self.document.edit(project.edited(channel_display=display), (channel.name, *changes))
