"""Text in, typed facts out. Nothing here touches the database."""
