"""Everything that imports torch. It needs the `neural` extra."""
