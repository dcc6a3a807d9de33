"""Reading experiment, task and mock files, with errors that name the file, key and mend."""
