"""Personal data: masked when shown, and erased when no longer wanted."""
