"""Who changed the structure of a room, when and how."""
