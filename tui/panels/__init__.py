"""What fills each panel, and how the panels make up a screen."""
