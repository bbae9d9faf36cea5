"""Work that the commands, the page, the command line and the server share."""
