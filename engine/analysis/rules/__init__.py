"""What each logged rule means, by topic. A rule's numbers are listed in codes.Rule."""
