#!/bin/sh
# Adds this folder's Chromaseg to your menu, your file manager and ~/.local/bin.
# The folder stays where it is. `install.sh --remove` undoes it.
set -eu

app=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
link=$HOME/.local/bin/chromaseg
entry=$data/applications/chromaseg.desktop
icon=$data/icons/hicolor/512x512/apps/chromaseg.png
mime=$data/mime/packages/chromaseg.xml

case ${1:-} in
"")
    for file in "$link" "$entry" "$icon" "$mime"; do mkdir -p "$(dirname "$file")"; done
    # Through the link, the entry needs no escapes for whatever is in this folder's name.
    ln -sf "$app/chromaseg" "$link"
    { grep -v '^Exec=' "$app/chromaseg.desktop"; printf 'Exec="%s" %%F\n' "$link"; } >"$entry"
    install -m 644 "$app/_internal/resources/icon.png" "$icon"
    install -m 644 "$app/chromaseg-mime.xml" "$mime"
    echo "Chromaseg is in your menu, and at $link."
    ;;
--remove)
    rm -f "$link" "$entry" "$icon" "$mime"
    echo "Chromaseg is out of your menu. You can delete $app."
    ;;
*)
    echo "usage: install.sh [--remove]" >&2
    exit 2
    ;;
esac

refresh() { if command -v "$1" >/dev/null && [ -d "$2" ]; then "$1" "$2"; fi; }
refresh update-mime-database "$data/mime"
refresh update-desktop-database "$data/applications"
