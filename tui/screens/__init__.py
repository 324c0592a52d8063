"""All that Textual shows: the main screen and the dialogs."""
