"""A reader a patient format."""
