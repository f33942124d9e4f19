"""The Plan: every change to the structure of a room, as one previewed and undoable step."""
