"""Plans that a room can start from. Each is a YAML file in this folder."""
