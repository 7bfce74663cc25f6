"""The steps of tools/build_vocabulary.py."""
