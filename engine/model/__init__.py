"""Plain data that every layer shares: settings, codes and frames."""
