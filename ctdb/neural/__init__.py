"""The learned parts. Only `runtime`, `training`, `tagger`, `encoder` and `generator` need torch to be imported."""
