"""Other tools' formats, as we write them."""
