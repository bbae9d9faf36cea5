"""One module for each part of the page. They call the same `memory` functions as the chat commands."""
