"""A reader a trial format."""
