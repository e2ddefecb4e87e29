<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-chromaseg">
    <comment>Chromaseg project</comment>
    <icon name="chromaseg"/>
    <glob pattern="*.chromaseg"/>
  </mime-type>
</mime-info>
